; Installs for one user, with no administrator. installer.py gives the names in capitals.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
Name "fitscope ${VERSION}"
OutFile "${OUTPUT}"
BrandingText " "

!include LogicLib.nsh
!include MUI2.nsh

!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\fitscope"
InstallDir "$LOCALAPPDATA\Programs\fitscope"
InstallDirRegKey HKCU "${LISTING}" InstallLocation

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\fitscope.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing, and would crash if its libraries went.
!macro RequireClosed PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "fitscope is running. Save your work and close it." /SD IDCANCEL IDRETRY +2
    Abort "fitscope is running, so nothing was changed."
  ${Loop}
!macroend

; By name, since the user may keep files in the folder too. Settings and unsaved work are elsewhere, and stay.
!macro RemoveProgram
  !insertmacro RequireClosed fitscope.exe
  !insertmacro RequireClosed fitscope.com
  ${If} ${FileExists} "$INSTDIR\fitscope.exe"
    ExecWait '"$INSTDIR\fitscope.exe" --uninstall'
    RMDir /r "$INSTDIR\_internal"
    Delete "$INSTDIR\fitscope.exe"
    Delete "$INSTDIR\fitscope.com"
    Delete "$INSTDIR\README.txt"
    Delete "$INSTDIR\NOTICES.txt"
  ${EndIf}
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${FOLDER}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  ExecWait '"$INSTDIR\fitscope.exe" --install'
  SetOutPath "$DOCUMENTS" ; where the shortcut starts
  CreateShortcut "$SMPROGRAMS\fitscope.lnk" "$INSTDIR\fitscope.exe"
  WriteRegStr HKCU "${LISTING}" DisplayName fitscope
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "$INSTDIR\fitscope.exe"
  WriteRegStr HKCU "${LISTING}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${LISTING}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\fitscope.lnk"
  DeleteRegKey HKCU "${LISTING}"
SectionEnd

; Installs for one user, with no administrator. installer.py gives the names in capitals.
Unicode true
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode" ; Debian's NSIS has it, and its Wine runs nothing else
  Target amd64-unicode
!endif
ManifestDPIAware true
RequestExecutionLevel user
Name "fitscope ${VERSION}"
OutFile "${OUTPUT}"
BrandingText " "

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh

!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\fitscope"
!define IS_OURS '${FileExists} "$INSTDIR\_internal\fitscope_resources"'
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
  ${If} ${IS_OURS}
    RMDir /r "$INSTDIR\_internal"
    Delete "$INSTDIR\fitscope.exe"
    Delete "$INSTDIR\fitscope.com"
    Delete "$INSTDIR\README.txt"
    Delete "$INSTDIR\NOTICES.txt"
  ${EndIf}
!macroend

Section
  ${DirState} "$INSTDIR" $0
  ${If} $0 == 1 ; not empty: another program may have an _internal or a README.txt there
  ${AndIfNot} ${IS_OURS}
    StrCpy $INSTDIR "$INSTDIR\fitscope"
  ${EndIf}
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${FOLDER}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  ExecWait '"$INSTDIR\fitscope.exe" --install'
  ${RefreshShellIcons}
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
  ReadRegStr $0 HKCU "${LISTING}" InstallLocation
  ${If} $0 == $INSTDIR ; or a later copy has taken these over
    Delete "$SMPROGRAMS\fitscope.lnk"
    DeleteRegKey HKCU "${LISTING}"
    DeleteRegKey HKCU "Software\Classes\.fitscope"
    DeleteRegKey HKCU "Software\Classes\fitscope.project"
  ${EndIf}
SectionEnd

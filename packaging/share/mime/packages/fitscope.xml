<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-fitscope">
    <comment>fitscope project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="fitscope"/>
    <glob pattern="*.fitscope"/>
  </mime-type>
</mime-info>

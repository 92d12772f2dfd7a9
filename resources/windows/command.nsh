; Provides the command from a folder that is on every PATH. NSIS would cut a long PATH short in editing it.
!macro customInstall
  FileOpen $0 "$WINDIR\likeness.cmd" w
  FileWrite $0 '@"$INSTDIR\resources\bin\likeness.cmd" %*$\r$\n'
  FileClose $0
!macroend

!macro customUnInstall
  Delete "$WINDIR\likeness.cmd"
!macroend

@echo off
setlocal
set "LIKENESS_ELECTRON=%~dp0..\..\Likeness.exe"
set "LIKENESS_SET_UP="
"%~dp0..\app\runtime\bin\node.exe" "%~dp0..\app\out\main\cli.js" %*

@echo off
rem For Windows, what the Makefile is elsewhere. Words after the target are passed on.
setlocal
cd /d "%~dp0"
set "bin=.venv\Scripts"
set "args=%2 %3 %4 %5 %6 %7 %8 %9"
set "stamp=.venv\.installed"
set "tools="
if "%~1"=="test" set "stamp=.venv\.installed-for-tests"
if "%~1"=="test" set "tools=hypothesis pytest pytest-timeout pytest-trio pytest-xdist"
for %%T in (install ladder play test) do if "%~1"=="%%T" goto environment
echo usage: make install, make ladder, make play or make test 1>&2
exit /b 2

:environment
if exist %bin%\pip.exe goto install
if defined PYTHON goto create
set "PYTHON=python"
py -3 --version >nul 2>&1
if not errorlevel 1 set "PYTHON=py -3"
:create
%PYTHON% -c "import sys; sys.exit(sys.version_info < (3, 11))"
if errorlevel 1 goto no_python
%PYTHON% -m venv .venv
if errorlevel 1 exit /b 1

:install
%bin%\python -c "import filecmp, os, sys; s = sys.argv[1]; sys.exit(not (os.path.exists(s) and filecmp.cmp(s, 'pyproject.toml')))" "%stamp%"
if not errorlevel 1 goto run
%bin%\python -m pip install --quiet --disable-pip-version-check --editable . %tools%
if errorlevel 1 exit /b 1
copy /y pyproject.toml "%stamp%" >nul
copy /y pyproject.toml .venv\.installed >nul

:run
if "%~1"=="install" exit /b 0
if "%~1"=="test" goto test
%bin%\fishpond %1 %args%
exit /b %errorlevel%

:test
rem The other tests need POSIX's signals, terminals or tools.
if "%~2"=="" set "args=tests/windows tests/protocol tests/server/core"
%bin%\python -m pytest -q -n auto --dist worksteal -m "not slow" %args%
exit /b %errorlevel%

:no_python
echo fishpond needs Python 3.11 or later. Install it, or set PYTHON to its path. 1>&2
exit /b 1

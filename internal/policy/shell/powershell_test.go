package shell

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func mustParsePowerShell(t *testing.T, line, dir string) []Command {
	t.Helper()
	commands, err := ParsePowerShell(line, dir)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return commands
}

func TestPowerShellChangedPaths(t *testing.T) {
	root := sampleFolder(t)
	for line, want := range map[string]string{
		`Set-Content infra\main.tf 'x'`:                                  "write infra/main.tf",
		`set-content -Value a -Encoding utf8 -LiteralPath "b c"`:         "write b c",
		`Add-Content -Pa:a b; Clear-Content c`:                           "write a, write c",
		`'x' | Out-File -Append a; echo y > b 2>&1; git log 2>$null >>c`: "write a, write b, write c",
		"@'\r\nrm x\r\n'@ | Set-Content a":                               "write a",
		"Remove-Item -Recurse -Force `\n  a, .\\b -ErrorAction Stop":     "delete a/**, delete b/**",
		`rm src\*.go; del infra -WhatIf`:                                 "delete src/a.go/**, delete src/b.go/**",
		`Remove-Item . -Recurse -Include *.pyc`:                          "delete .",
		`Get-ChildItem infra | Where-Object { $_.Length -gt 0 } | ri`:    "delete infra/${found}/**?",
		`Copy-Item src\a.go -Destination infra`:                          "write infra/a.go",
		`Move-Item -Path src\a.go b`:                                     "move src/a.go/**, write b",
		`Rename-Item infra\main.tf old.tf`:                               "write infra/old.tf, move infra/main.tf/**",
		`New-Item -ItemType Directory -Force infra; ni infra -Name a`:    "write infra/a",
		`Set-Location infra; ni a; cd ..; Push-Location src; ni b; popd`: "write infra/a, write src/b",
		`$D = 'infra'; $f=Join-Path $d a; ni $F; ni "$d\b"`:              "write infra/a, write infra/b",
		`if(Test-Path a){rm a}else{ni b}`:                                "delete a/**, write b",
		`foreach ($f in Get-ChildItem src) { rm $f }`:                    "delete src/${found}/**?",
		"gi a |\n % { rm $_.FullName }; cmd /c \"echo it's & del b\"":    "delete a/**, delete b/**",
		`(Get-Content a) -replace 'x','y' | Set-Content a`:               "write a",
		`[System.IO.File]::WriteAllText("infra\a", $text)`:               "write infra/a",
		`Write-Host "now $(ni a) and ""rm b""" # rm c`:                   "write a",
		`& 'C:\Program Files\Git\bin\git.exe' rm a && Git mv b c`:        "delete a/**, move b/**, write c",
		`iwr url -OutFile a; Expand-Archive a b; iex 'ni c'`:             "write a, write b, write c",
		`bash -c 'touch a'; $h = @{ k = 1; j='rm b' } <# rm c #>`:        "write a",
	} {
		if got := changesOf(mustParsePowerShell(t, line, root), root); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestPowerShellReading(t *testing.T) {
	root := sampleFolder(t)
	for line, want := range map[string]bool{
		`Get-ChildItem -Recurse src\ | Select-Object -First 5 Name, Length`:     true,
		`(Get-Content a)[0..9]; git status; rg x | % { $_.Trim() }`:             true,
		`$n = (gc a | Measure-Object -Line).Lines; if ($n -gt 3) { "it's $n" }`: true,
		`[IO.File]::ReadAllText('a')`:                                           true,
		`gc a > b`:                                                              false,
		`(gi a).Delete()`:                                                       false,
		`gi a | % Delete`:                                                       false,
		`& $program`:                                                            false,
		`. .\env.ps1`:                                                           false,
		`$x = npm test`:                                                         false,
		`$env:GIT_PAGER = 'evil'; git log`:                                      false,
	} {
		if got := !slices.ContainsFunc(mustParsePowerShell(t, line, root), func(c Command) bool { return !c.ReadOnly() }); got != want {
			t.Errorf("%s: only reads = %t", line, got)
		}
	}
}

func TestPowerShellThatCannotBeRead(t *testing.T) {
	for _, line := range []string{`echo 'a`, `echo "a`, `if (a { b }`, `a }`} {
		if _, err := ParsePowerShell(line, ""); err == nil {
			t.Errorf("%s: no error", line)
		}
	}
	for _, line := range []string{strings.Repeat("(", 1e5), `$a = 'xx'` + strings.Repeat(`; $a = "$a$a"`, 60)} {
		if _, err := ParsePowerShell(line, ""); !errors.Is(err, errTooComplex) {
			t.Errorf("%.30s: %v", line, err)
		}
	}
}

func FuzzParsePowerShell(f *testing.F) {
	for _, seed := range []string{`$a = gi "$(pwd)\x" | % { rm $_ -Path:b,c }`, "@\"\n$a`n\n\"@ > b; cd c", `[IO.File]::Delete('a'); & cmd /c ren a b`} {
		f.Add(seed)
	}
	root := sampleFolder(f)
	f.Fuzz(func(t *testing.T, line string) {
		commands, _ := ParsePowerShell(line, root)
		for _, command := range commands {
			for _, access := range command.Paths {
				if !access.Unknown && !filepath.IsAbs(access.Path) {
					t.Errorf("%q: known path %q is not absolute", line, access.Path)
				}
			}
		}
	})
}

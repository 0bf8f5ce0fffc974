//go:build linux || darwin

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gh-factory/runtime/testenv"
)

func TestOnlyTheWorkspaceCacheAndPrivateFoldersAreWritable(t *testing.T) {
	eachMethod(t, func(t *testing.T, f *fixture) {
		shared := f.write(f.home+"/datasets/rows.csv", "1,2")
		f.ReadPaths = []string{"~/datasets"}
		s := f.open()
		s.prints("pwd", f.Workspace)
		s.succeeds(`echo a >a && mkdir d && mv a d/ && echo b >~/b && echo c >"$TMPDIR/c" && mkdir -p "$GOCACHE"`)
		s.prints(`cat d/a ~/b "$TMPDIR/c"`, "a\nb\nc")
		s.prints("cat "+quote(shared), "1,2")
		s.fails("echo x >" + quote(shared))
		s.run("echo x >" + quote(f.home+"/planted"))
		if exists(f.home+"/planted") || !exists(f.Workspace+"/d/a") || !exists(f.Cache+"/go-build") {
			t.Error("a write landed in the wrong place")
		}
		s.succeeds("mkdir -p ~/locked/in && chmod 0 ~/locked")
		check(t, s.Close())
		if left, _ := os.ReadDir(f.Scratch); len(left) > 0 || exists(s.private.temp) {
			t.Errorf("Close left %v or the temp folder", left)
		}
	})
}

func TestToolchainsAreReadableWithoutTheSecretsBesideThem(t *testing.T) {
	eachMethod(t, func(t *testing.T, f *fixture) {
		var secrets []string
		for _, name := range strings.Fields(`notes.txt .ssh/id_ed25519 .config/gh/hosts.yml .npmrc .cargo/credentials.toml
			.local/share/app/token Downloads/tax.pdf checkout/.git/config checkout/bin/env data/other/run.json conda/project/.env`) {
			secrets = append(secrets, f.write(filepath.Join(f.home, name), secret))
		}
		secrets = append(secrets, f.write(f.home+"/conda/.condarc", "channel: https://me:"+secret+"@example.test"),
			f.write(f.home+"/.cargo/config.toml", "token = '"+secret+"'"))
		f.Hidden = append(f.Hidden, f.home+"/conda/project")
		for _, program := range []string{"bin/own", ".cargo/bin/crate", "Downloads/loose"} {
			f.write(filepath.Join(f.home, program), "#!/bin/sh\necho ran")
		}
		f.write(f.home+"/conda/conda-meta/history", "ran\n")
		f.write(f.home+"/conda/bin/snake", "#!/bin/sh\ncat \"${0%/*}/../conda-meta/history\"")
		f.write(f.home+"/apps/tool/lib/message", "ran\n")
		linked := f.write(f.home+"/apps/tool/bin/linked", "#!/bin/sh\ncat "+quote(f.home+"/apps/tool/lib/message"))
		check(t, os.MkdirAll(f.home+"/.local/bin", 0o700))
		check(t, os.Symlink(linked, f.home+"/.local/bin/linked"))
		check(t, os.Symlink(f.home, f.home+"/.local/bin/home"))
		f.setenv("JAVA_HOME="+f.home, "PATH=/:.:"+f.root+":"+
			strings.ReplaceAll("~:~/bin:~/.cargo/bin:~/.local/bin:~/Downloads:~/conda/bin:~/checkout/bin:", "~", f.home)+systemSearchPath)

		s := f.open()
		s.prints("own; crate; loose; snake; linked", "ran\nran\nran\nran\nran")
		readAll := "grep -H ."
		for _, path := range secrets {
			readAll += " " + quote(path)
		}
		s.findsNoSecret(readAll)
		s.install().findsNoSecret(readAll)
		s.fails("test -r /etc/shadow && : </etc/shadow")
	})
}

func TestReadingTheHomeFolderLeavesCredentialsHidden(t *testing.T) {
	eachMethod(t, func(_ *testing.T, f *fixture) {
		f.ReadPaths = []string{"~"}
		notes, key, config := f.write(f.home+"/notes", "plain"), f.write(f.home+"/.ssh/id", secret), f.write(f.home+"/checkout/.env", secret)
		s := f.open()
		s.prints("cat "+quote(notes), "plain")
		s.findsNoSecret("cat " + quote(key) + " " + quote(config))
	})
}

func TestFoldersBehindLinksKeepTheirPaths(t *testing.T) {
	eachMethod(t, func(t *testing.T, f *fixture) {
		check(t, os.Symlink("the user/data", f.root+"/link"))
		f.Workspace, f.Cache, f.Scratch = f.root+"/link/run/workspace", f.root+"/link/cache", f.root+"/link/scratch"
		f.open().prints(`pwd; cat README; mkdir "$GOCACHE" ~/new`, f.Workspace+"\nhello")
	})
}

func TestGitIsReadOnly(t *testing.T) {
	git := testenv.Program(t, "git", "apt-get install git")
	eachMethod(t, func(t *testing.T, f *fixture) {
		f.write(f.home+"/checkout/README", "hello\n")
		setup := exec.Command("bash", "-ec", `cd checkout; git init -q; git add .; git -c user.name=a -c user.email=a@example.test commit -qm first
			git tag v1; git config http.extraheader `+secret+`; cd ../data/run
			git clone -q --bare --shared --template= ../../checkout git; git -C git config core.bare false
			echo "gitdir: $PWD/git" >workspace/.git; git -C workspace read-tree HEAD`)
		setup.Dir, setup.Env = f.home, []string{"PATH=" + filepath.Dir(git) + ":" + systemSearchPath, "GIT_CONFIG_NOSYSTEM=1"}
		if output, err := setup.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		f.GitPaths = []string{f.home + "/data/run/git", f.home + "/checkout/.git/objects"}
		s := f.open()
		s.prints("echo more >>README; git status --short; git diff --numstat; git log --format=%s; git describe --tags --dirty",
			"M README\n1\t0\tREADME\nfirst\nv1-dirty")
		s.fails("git add README")
		s.fails("git config core.fsmonitor true")
		s.fails("touch " + quote(f.GitPaths[1]+"/new"))
		s.findsNoSecret("cat " + quote(f.home+"/checkout/.git/config"))
		if s.method.OwnRoot || f.Mode == ModeSeatbelt {
			s.fails("rm .git")
		}
	})
}

func TestInstallAloneSeesItsCredentials(t *testing.T) {
	eachMethod(t, func(t *testing.T, f *fixture) {
		f.write(f.home+"/.npmrc", secret)
		f.write(f.home+"/.cargo/credentials.toml", secret)
		outside := f.write(f.root+"/shared/registry.conf", secret)
		f.ReadPaths, f.InstallFiles = []string{f.root + "/shared"}, []string{"~/.npmrc", "~/.cargo/credentials.toml", outside}
		f.InstallEnv = []string{"NPM_TOKEN"}
		f.setenv("NPM_TOKEN=" + secret)
		s := f.open()
		read := `cat ~/.npmrc "$CARGO_HOME/credentials.toml" ` + quote(outside) + `; echo "$NPM_TOKEN"`
		s.install().prints(read, strings.Repeat(secret, 4))
		s.install().succeeds(`cp ~/.npmrc "$TMPDIR/copy" && touch "$CARGO_HOME/registry/crate"`)
		s.findsNoSecret(read + `; cat "$TMPDIR/copy"`)
		s.succeeds(`test -e "$CARGO_HOME/registry/crate"`)
		if found, _ := exec.Command("grep", "-rl", secret, f.home+"/data").Output(); len(found) > 0 {
			t.Errorf("the credential stayed in %s", found)
		}
	})
}

func TestMktempUsesThePrivateTempFolder(t *testing.T) {
	eachMode(t, func(_ *testing.T, f *fixture) {
		f.open().succeeds(`set -e; file=$(mktemp); folder=$(mktemp -d); named=$(mktemp -t name.XXXXXX)
			for made in "$file" "$folder" "$named"; do test -w "$made"; test "${made%/*}" = "$TMPDIR" || exit 1; done`)
	})
}

func TestBubblewrapHasAPrivateLastingTmp(t *testing.T) {
	requireMode(t, ModeBubblewrap)
	s := newFixture(t, ModeBubblewrap).open()
	name := "/tmp/" + filepath.Base(s.private.temp)
	s.succeeds("echo kept >" + name)
	s.prints("cat "+name, "kept")
	if exists(name) {
		t.Error("the file reached the host's /tmp")
	}
}

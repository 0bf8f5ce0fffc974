package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

func TestEnvironmentSecrets(t *testing.T) {
	got := EnvironmentSecrets([]string{
		"GH_TOKEN=made-up-token", "PGPASSWORD=hunter22", "my_api_key=k3y=value", "AWS_SECRET_ACCESS_KEY=/" + noise(39),
		"DATABASE_URL=postgres://app:pa%40ss-w0rd@db/app", "NPM_TOKEN=made-up-token",

		"PWD=/home/me/project", "SSH_AUTH_SOCK=/tmp/agent.1", "GOOGLE_APPLICATION_CREDENTIALS=/home/me/key.json",
		"TOKENIZERS_PARALLELISM=disabled-for-now", "MAX_TOKENS=1000000", "USE_SECRET=enabled", "DB_PASSWORD=postgres",
		"SECRET_NAME=production-database", "GIT_AUTHOR_NAME=Someone Else", "GIT_CONFIG_KEY_0=safe.directory",
		"TOKEN_URL=https://acme.io/token", "TEST_URL=postgres://user:password@localhost", "EMPTY_TOKEN=", "NO_VALUE",
	})
	want := []string{"made-up-token", "hunter22", "k3y=value", "/" + noise(39), "pa%40ss-w0rd", "pa@ss-w0rd"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFileSecrets(t *testing.T) {
	const secret = "made-up-v4lue"
	basic := base64.StdEncoding.EncodeToString([]byte("me:" + secret))
	for content, want := range map[string][]string{
		"//npm.acme.io:8443/:_authToken=made-up-v4lue\nalways-auth=true\n//b.io/:_authToken=${NPM_TOKEN}\n": {secret},
		"_auth = " + basic + "\n":                                                             {basic, secret},
		"machine acme.io login someone-long password made-up-v4lue\n":                         {secret},
		"machine acme.io\n  login me\n  password made-up-v4lue\n":                             {secret},
		"export API_KEY=\"made-up-v4lue\" # mine\nHOST=db.acme.io\n":                          {secret},
		"secret=made-up-v4lue # mine\n":                                                       {secret},
		"[global]\nindex-url = https://me:made-up-v4lue@acme.io/simple\n":                     {secret},
		"[pypi]\nusername = __token__\npassword = made-up-v4lue\n":                            {secret},
		"<server><id>company-repo</id><password>made-up-v4lue</password></server>\n":          {secret},
		"<password>${env.MAVEN_PASSWORD}</password>\n":                                        nil,
		`<add key="ClearTextPassword" value="made-up-v4lue" />`:                               {secret},
		"npmScopes:\n  acme:\n    npmAuthToken: made-up-v4lue\n":                              {secret},
		`{"auths":{"acme.io":{"auth":"` + basic + `"}}}`:                                      {basic, secret},
		"[registries.acme]\ntoken = 'made-up-v4lue'\ncredential-provider = \"cargo:token\"\n": {secret},
	} {
		for _, saved := range []string{content, "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")} {
			if got := FileSecrets([]byte(saved)); !slices.Equal(got, want) {
				t.Errorf("FileSecrets(%q) = %q, want %q", saved, got, want)
			}
		}
	}
}

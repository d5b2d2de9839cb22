package secret

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRedact(t *testing.T) {
	var set Set
	set.Add("", "abc", "hunter2", "hunter2-and-more", `p@ss "w/rd"`)
	for text, want := range map[string]string{
		"abc is too short to hide":                      "abc is too short to hide",
		"hunter2-and-more, hunter2":                     "#, #",
		`p@ss "w/rd" or p%40ss+%22w%2Frd%22`:            "# or #",
		`inspected: "p@ss \"w/rd\""`:                    `inspected: "#"`,
		"dial nats://nats:un@known@mbus.test:4222 fail": "dial nats://nats:#@mbus.test:4222 fail",
		"https://blobs.test:25250/ab/cd":                "https://blobs.test:25250/ab/cd",
		"/x?st=unknown&e=1&X-Amz-Signature=unknown":     "/x?st=#&e=1&X-Amz-Signature=#",
		"host=db password=unknown user=bosh":            "host=db password=# user=bosh",
		`{"client_secret": "un known, \"x\"","a":"b"}`:  `{"client_secret": "#","a":"b"}`,
		`{"password"=>"unknown", :token=>12345}`:        `{"password"=>"#", :token=>#`,
		`{"password" => "unknown"}`:                     `{"password" => "#"}`,
		`{"password":""}`:                               `{"password":""}`,
		"Authorization: Bearer un.kno.wn":               "Authorization: Bearer #",
		"Authorization: Basic dW5rbm93bg==":             "Authorization: Basic #",
		`password authentication failed for user "x"`:   `password authentication failed for user "x"`,
	} {
		got := set.Redact(text)
		if got != strings.ReplaceAll(want, "#", mask) || set.Redact(got) != got {
			t.Errorf("%s: got %s, then %s", text, got, set.Redact(got))
		}
	}
}

// In each line, the part between « and » is a credential that no run knows of.
func TestWhatHasTheShapeOfACredentialIsMasked(t *testing.T) {
	credential := regexp.MustCompile(`«[^»]*»`)
	for _, line := range []string{
		"[main] ERROR - dial: password=«hush» host=db",
		"PGPASSWORD=«hush» DB_PASS=«hush» MYSQL_PWD=«hush» passwd=«hush» passphrase = «hush» pwd=«hush»",
		"api_key=«hush»&apiKey=«hush»&AccountKey=«hush»&secret_key_base=«hush»&credentials=«hush»",
		"password='«hu sh»' secret=\"«hu sh»\" {'token': '«hu sh»', 'password' => '«hu sh»'}",
		`body="{\"password\":\"«hu sh»\",\"user\":\"me\"}"`,
		"password: «hush» client_secret: «hush» X-Vault-Token: «hush» {User:me Password:«hush» Port:1}",
		"token: «s.4f9AkQ» secret:«hush42»",
		"curl --password «hush» --client-secret '«hu sh»' -token «hush»",
		"ProxyCommand=sshpass -p «hush» ssh -W %h:%p jump",
		"nats://user:«hu/sh»@mbus.test:4222 and redis://:«hush»@cache.test",
		"Cannot reach nats://user:«hus»...",
		"bosh:«hush»@tcp(db.test:3306)/bosh",
		`Bearer «hush» map[Authorization:[Basic «aHVzaA==]]» "Authorization"=>"Basic «aHVzaA==»"`,
		"rejected «eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln» as too old",
		"key -----BEGIN RSA PRIVATE KEY-----«\nMIIE\n-----END RSA PRIVATE KEY-----» is bad",
		"cut short: -----BEGIN PRIVATE KEY-----« MIIE»",

		"Access denied for user 'bosh'@'db.test' (using password: YES)",
		"sudo: a password is required",
		"Getting token: Performing request: invalid token: expired",
		"lookup token.secret.internal on 127.0.0.1:53: no such host",
		"Cannot reach https://blobs.test:25250...",
		"bypass=true password_file=/etc/x",
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(line)
		got := new(Set).Redact(text)
		if got != credential.ReplaceAllString(line, mask) || new(Set).Redact(got) != got {
			t.Errorf("%s:\ngot %s, then\n%s", line, got, new(Set).Redact(got))
		}
	}
}

func TestEscapedValuesAreMasked(t *testing.T) {
	for value, spellings := range map[string][]string{
		"pa#{ss}#$w#@d": {`pa\#{ss}\#$w\#@d`, `pa\\\#{ss}\\\#$w\\\#@d`, `pa\#\{ss\}\#\$w\#@d`},
		"café-noir":     {`caf\u00E9-noir`, `caf\u00e9-noir`, `caf\xC3\xA9-noir`, "caf%C3%A9-noir"},
		"key🔑ring":      {`key\u{1F511}ring`, `key\ud83d\udd11ring`, `key\U0001f511ring`},
		"esc\x1bape\n":  {`esc\eape\n`, `esc\u001Bape\n`, `esc\x1bape\\n`},
		`it's\<a>/b`:    {`it''s\\<a>/b`, `it's\\\u003ca\u003e\/b`},
		"raw\xffbyte":   {"raw\xffbyte", `raw\xFFbyte`},
	} {
		var set Set
		set.Add(value)
		for _, spelling := range spellings {
			if got := set.Redact("[" + spelling + "]"); got != "["+mask+"]" {
				t.Errorf("%s: got %s", spelling, got)
			}
		}
	}
}

func TestHoldsLogin(t *testing.T) {
	for text, want := range map[string]bool{
		"postgres://bosh:pw@db.test/bosh":      true,
		"postgres://me@azure:pw@db.test/bosh":  true,
		"postgres://db.test/bosh?password=pw":  true,
		"postgres://bosh:p w@db.test/bosh":     true,
		"postgres://db.test/b?sslpassword=pw":  true,
		"https://tickets.test:8443/1 by me@hq": false,
		"host=db.test password=pw":             true,
		"bosh:pw@tcp(db.test:3306)/bosh":       true,
		"https://tickets.test:8443/browse/A-1": false,
		"me@laptop:plans/password=old.json":    false,
		"bosh:pw@db.test:5432/bosh":            true,
		"\u2014client-secret=pw":               true,
		"plan:v2@site.json":                    false,
		"C:/plans/plan.json":                   false,
	} {
		if HoldsLogin(text) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

func TestNoKnownValueSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[A-Z0-9 %"\\/é\n]{4,12}`).Draw(t, "value")
		var set Set
		set.Add(value)
		got := set.Redact(rapid.String().Draw(t, "before") + value + rapid.String().Draw(t, "after"))
		if strings.Contains(got, value) {
			t.Errorf("got %q", got)
		}
	})
}

func TestTheShortcutForPlainWordsMissesNoShape(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"password", "token", "Bearer", "--secret", "?st", "//", "@", "@tcp(", `"`, `\`, "'", "...", "eyJ", "a.b.c", "\t", "\n",
		" ", ":", "=",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "pieces"), "")
		want := text
		for _, shape := range shapes {
			want = shape.maskIn(want)
		}
		if got := maskShapes(text); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
	if got := maskShapes("eyJa.b.c"); got != mask {
		t.Errorf("a token by itself gives %q", got)
	}
}

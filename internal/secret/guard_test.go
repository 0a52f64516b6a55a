package secret

import (
	"slices"
	"strings"
	"testing"
)

const keyHeader = "-----BEGIN RSA " + "PRIVATE KEY-----"

func TestAKeyIsMaskedAndTheTextAfterItStays(t *testing.T) {
	t.Parallel()
	body := []string{keyHeader, "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + strings.Repeat("9F", 16), "", madeUp(64), madeUp(64)}
	whole := slices.Concat(body, []string{madeUp(20) + "==", "-----END RSA PRIVATE KEY-----"})
	for _, key := range []string{strings.Join(whole, "\n"), strings.Join(whole, "\n+"), strings.Join(whole, `\n`), strings.Join(body, "\n")} {
		if got := (Guard{}).Mask("Before\n" + key + "\nAfter"); got != "Before\n"+mask+"\nAfter" {
			t.Errorf("got %q", got)
		}
		if kinds := (Guard{}).Added("", key, false); len(kinds) != 1 {
			t.Errorf("got %q", kinds)
		}
	}
}

func TestCodeAboutSecretsHoldsNone(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`if (pem.startsWith("` + keyHeader + `")) {` + "\n}\n\n# Your task\n",
		"DATABASE_URL: postgres://postgres:postgres@localhost:5432/shop",
		`"redis://:#{db_pass}@cache"`,
		`{"url":"http://localhost:3000","from":"shop@localhost"}`,
	} {
		if got, kinds := (Guard{}).Mask(text), (Guard{}).Added("", text, false); got != text || len(kinds) > 0 {
			t.Errorf("%q became %q, and holds %q", text, got, kinds)
		}
	}
}

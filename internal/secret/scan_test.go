package secret

import (
	"strings"
	"testing"
)

// madeUp builds values at run time, so that no scanner takes this file for a leak.
func madeUp(length int) string { return strings.Repeat("q7Lm2Zr9", 20)[:length] }

func TestSecretsAreFoundInProseCodeAndDiffs(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"Use `AKIA" + strings.ToUpper(madeUp(16)) + "` for the bucket.",
		"-ghp_" + madeUp(36),
		"| key | xoxb-" + "1234-" + madeUp(24) + " |",
		"(sk-ant-api03-" + madeUp(40) + ")",
		"sk_live_" + madeUp(99),
		"?key=AIza" + madeUp(35),
		"+-----BEGIN RSA " + "PRIVATE KEY-----",
		"postgres://app:" + madeUp(6) + "@db.internal/app",
		"redis://:" + madeUp(10) + "@cache",
		"curl -H 'Authorization: Bearer " + madeUp(30) + "'",
		`"password": "SuperSecret123!",`,
		"**Password:** `" + madeUp(10) + "`",
		"DB_PASSWORD=correcthorse",
		"aws_secret_access_key = " + madeUp(20) + "/" + madeUp(19),
		"Server=db;AccountKey=" + madeUp(86) + "==;",
		"apiKey := \"" + strings.Repeat("9f3c", 8) + "\"",
	} {
		if Suspect(line) == "" {
			t.Errorf("missed: %s", line)
		}
	}
}

func TestOrdinaryTextIsNoSecret(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"featureId: f0000000-0000-4000-8000-000000000001",
		"reset token: 550e8400-e29b-41d4-a716-446655440000",
		"commit 7aac8370c1f4e2d99b1d3a5f6e7c8b9a0d1e2f30",
		"password_hash: " + strings.Repeat("9f3c", 16),
		"integrity sha512-" + madeUp(86) + "==",
		"AKIAIOSFODNN7EXAMPLE", "ghp_" + strings.Repeat("x", 36),
		"API_KEY=your-api-key-123", "DB_PASSWORD=${DB_PASSWORD}", "DB_PASSWORD=$DB_PASSWORD", "DB_PASSWORD=changeme", "token: <40-hex-digits>",
		"postgres://user:password@localhost/db", "https://example.org:8080/a@b",
		"Authorization: Bearer <token>", "Basic tests cover bearer authentication.",
		"Password: required, at least 12 characters", "Token: 15-minute lifetime", `password: "Password123!"`,
		"token = base64.encode(raw)", "secret: process.env.S3_SECRET", "privateKey: ./keys/id_ed25519",
		"the risk-assessment-for-overdue-loans story", "sk-learn-compatible-estimator-api",
	} {
		if category := Suspect(line); category != "" {
			t.Errorf("%s: %s", category, line)
		}
	}
}

package mockmodel

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"murmur8/internal/testenv"
)

// CLIs names the agent CLIs that a Server can stand behind.
func CLIs() []string { return []string{"claude", "copilot", "codex", "gemini", "opencode"} }

// Dummy credentials for Env.
const (
	APIKey     = "ANTHROPIC_API_KEY=dummy"
	OAuthToken = "CLAUDE_CODE_OAUTH_TOKEN=dummy" // what a subscription gives
)

// Env points Claude Code at this server, logged in with APIKey or OAuthToken.
func (s *Server) Env(login string) []string { return []string{"ANTHROPIC_BASE_URL=" + s.url, login} }

// Connect returns the environment of a user who has logged a CLI in to this
// server and chosen a model. It skips the test when that CLI is not installed.
func (s *Server) Connect(t testing.TB, cli string) []string {
	t.Helper()
	testenv.Pinned(t, cli)
	switch cli {
	case "copilot":
		return []string{
			"COPILOT_HOME=" + settingsDir(t, "settings.json", "{}"), "COPILOT_OFFLINE=true", "COPILOT_MODEL=mock-model",
			"COPILOT_PROVIDER_BASE_URL=" + s.url + "/v1", "COPILOT_PROVIDER_API_KEY=dummy",
		}
	case "codex":
		return []string{"MOCK_KEY=dummy", "CODEX_HOME=" + settingsDir(t, "config.toml", fmt.Sprintf(`model_provider = "mock"
			analytics.enabled = false
			sandbox_workspace_write.exclude_slash_tmp = true # which holds the whole test
			model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses" }`, s.url))}
	case "gemini":
		return []string{"GOOGLE_GEMINI_BASE_URL=" + s.url, "GEMINI_API_KEY=dummy", "GEMINI_CLI_HOME=" + settingsDir(t, ".gemini/settings.json",
			`{"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"},
			"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}}`)}
	case "opencode":
		dir := settingsDir(t, "opencode/opencode.json", fmt.Sprintf(`{"$schema": "https://opencode.ai/config.json", "model": "mock/m", "provider": {"mock": {
			"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "dummy"},
			"models": {"m": {"modalities": {"input": ["text", "image"], "output": ["text"]}, "cost": {"input": 3.75, "cache_read": 0.3, "output": 15}}, "other": {}}}}}`, s.url))
		return []string{
			"XDG_CONFIG_HOME=" + dir, "XDG_DATA_HOME=" + filepath.Join(dir, "data"), "npm_config_offline=true",
			"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		}
	}
	return append(s.Env(APIKey), "ANTHROPIC_MODEL=sonnet")
}

// settingsDir makes a folder in the isolated HOME that holds one file.
// The test fails if anything changes that file.
func settingsDir(t testing.TB, name, content string) string {
	t.Helper()
	dir, err := os.MkdirTemp(os.Getenv("HOME"), "settings")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if now, err := os.ReadFile(filepath.Join(dir, name)); string(now) != content {
			t.Errorf("the user's %s was changed (%v):\n%s", name, err, now)
		}
	})
	return dir
}

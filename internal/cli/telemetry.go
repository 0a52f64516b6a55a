package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"murmur8/internal/telemetry"
	"murmur8/internal/tui"
)

const badTelemetryURL = "MURMUR8_TELEMETRY_URL is not an http or https URL, so nothing is sent"

func (a *app) telemetryConfigCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "telemetry-config",
		Short: "Show where records of runs are sent, if anywhere",
		Long: `Show the telemetry settings. Nothing is sent unless you set a URL.
They come from the environment, or else from the project's .env:

  MURMUR8_TELEMETRY_URL     where each run's record is posted
  MURMUR8_TELEMETRY_KEY     sent as a bearer token
  MURMUR8_TELEMETRY_QUEUE   where failed sends wait for murmur8 validate`,
		Example:           "  murmur8 telemetry-config\n  murmur8 telemetry-config --json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.inProject(func(root string, _ []string) error {
			return a.showTelemetry(telemetry.Load(root), asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the settings as JSON")
	return cmd
}

// showTelemetry shows the settings even when the queue cannot be read.
func (a *app) showTelemetry(settings telemetry.Settings, asJSON bool) error {
	if settings.BadURL {
		fmt.Fprintln(a.stderr, "Warning:", badTelemetryURL)
	}
	queued, err := settings.Queued()
	status := "inactive"
	if settings.URL != nil {
		status = "active"
	}
	if asJSON {
		if err != nil {
			return err
		}
		return a.writeJSON(struct {
			Status    string `json:"status"`
			URL       string `json:"url,omitempty"`
			Key       string `json:"apiKey,omitempty"`
			Queued    int    `json:"failedQueue"`
			QueuePath string `json:"queuePath"`
		}{status, settings.URL.Redacted(), settings.MaskedKey(), len(queued), settings.QueuePath})
	}
	queue := fmt.Sprintf("%d entries", len(queued))
	if err != nil {
		queue = "unreadable"
	} else if len(queued) > 0 {
		queue += " (" + settings.QueuePath + ")"
	}
	tui.Table(a.stdout, nil, [][]string{
		{"Telemetry status:", status},
		{"URL:", cmp.Or(settings.URL.Redacted(), "not set")},
		{"API key:", cmp.Or(settings.MaskedKey(), "not set")},
		{"Failed queue:", queue},
	})
	return err
}

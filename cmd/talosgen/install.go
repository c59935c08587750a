package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/talosgen/talosgen/internal/tofu"
)

func newInstall(a *app) *cobra.Command {
	var d tofu.Download
	var keyFile string
	cmd := &cobra.Command{
		Use:   "install tofu|terraform",
		Short: "Download and verify OpenTofu or Terraform, for talosgen's own use",
		Long: `Checks the release's signature and checksum, and puts the binary into your cache folder, where
talosgen looks when the PATH has none that is new enough.`,
		Example: `  talosgen install tofu
  talosgen install terraform --version 1.9.8`,
		ValidArgs: []string{string(tofu.OpenTofu), string(tofu.Terraform)},
		RunE: func(cmd *cobra.Command, args []string) error {
			if d.Kind = tofu.Kind(strings.TrimPrefix(strings.ToLower(strings.Join(args, " ")), "open")); tofu.Tested[d.Kind] == "" {
				return errors.New(`name what to install: "talosgen install tofu" or "talosgen install terraform"`)
			}
			if keyFile != "" {
				key, err := os.ReadFile(keyFile)
				if err != nil {
					return fmt.Errorf("reading the key: %w", err)
				}
				d.Key = string(key)
			}
			binary, err := tofu.Install(cmd.Context(), d)
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "Installed %s.\n", binary)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&d.Version, "version", "", "the `VERSION` (default: the one that talosgen is tested with)")
	cmd.Flags().StringVar(&d.Mirror, "mirror", "", "the `URL` of a mirror of the releases")
	cmd.Flags().StringVar(&keyFile, "key", "", "a `FILE` with the OpenPGP key of a mirror that signs releases itself")
	return cmd
}

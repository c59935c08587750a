// Command terraform-provider-talos serves the lab's stand-in for siderolabs/talos.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/talosgen/talosgen/internal/lab/talosprovider"
)

func main() {
	opts := providerserver.ServeOpts{Address: "registry.terraform.io/siderolabs/talos"}
	if err := providerserver.Serve(context.Background(), talosprovider.New, opts); err != nil {
		log.Fatal(err)
	}
}

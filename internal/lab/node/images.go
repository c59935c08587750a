package node

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc"
)

// SetMissingImage takes from the registries every image whose name has some text in it. "" puts them back.
func (f *Fleet) SetMissingImage(text string) {
	f.change(func() { f.missingImage = text })
}

// lacks gives the error with which a node cannot have an image, or nil.
func (n *Node) lacks(image string) error {
	if missing := n.fleet.missingImage; missing != "" && strings.Contains(image, missing) && !slices.Contains(n.disk.pulled, image) {
		return fmt.Errorf("failed to pull image %q: failed to resolve reference: not found", image)
	}
	return nil
}

func (n *Node) pull(image string) error {
	err := n.lacks(image)
	if err == nil && !slices.Contains(n.disk.pulled, image) {
		n.disk.pulled = append(n.disk.pulled, image)
	}
	return err
}

// ImagePull is the call that Talos 1.13 has deprecated.
func (machineService) ImagePull(ctx context.Context, req *machine.ImagePullRequest) (*machine.ImagePullResponse, error) {
	return &machine.ImagePullResponse{Messages: []*machine.ImagePull{{}}}, nodeOf(ctx).pull(req.GetReference())
}

type imageService struct {
	machine.UnimplementedImageServiceServer
}

func (imageService) Pull(req *machine.ImageServicePullRequest, stream grpc.ServerStreamingServer[machine.ImageServicePullResponse]) error {
	name, err := inspect(stream.Context(), func(n *Node) (string, error) { return req.GetImageRef(), n.pull(req.GetImageRef()) })
	if err != nil {
		return err
	}
	return stream.Send(&machine.ImageServicePullResponse{Response: &machine.ImageServicePullResponse_Name{Name: name}})
}

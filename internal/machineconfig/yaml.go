package machineconfig

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"go.yaml.in/yaml/v3"
)

// documents parses what it can of a patch.
func documents(text []byte) (docs []*yaml.Node, err error) {
	dec := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return docs, err
		}
		docs = append(docs, doc.Content...)
	}
}

// documentsOf gives a config's documents without machinery's comments.
func documentsOf(cfg config.Provider) ([]*yaml.Node, error) {
	text, err := cfg.EncodeBytes(encoder.WithComments(encoder.CommentsDisabled))
	if err != nil {
		return nil, err
	}
	return documents(text)
}

func isEmpty(text []byte) bool {
	docs, err := documents(text)
	return err == nil && !slices.ContainsFunc(docs, func(doc *yaml.Node) bool { return len(doc.Content) > 0 || doc.Value != "" && doc.Tag != "!!null" })
}

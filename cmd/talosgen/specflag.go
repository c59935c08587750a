package main

import (
	"fmt"
	"io"
)

// specFlag is -f. Other tools merge the files of several, so a second one gets a warning.
type specFlag struct {
	file   *string
	stderr io.Writer
	isSet  bool
}

func (f *specFlag) Set(file string) error {
	if f.isSet && file != *f.file {
		fmt.Fprintf(f.stderr, "Warning: -f is given twice, and only the last counts: %s is not read. A cluster has one spec, which lists Talos patches in patches = [...].\n", *f.file)
	}
	*f.file, f.isSet = file, true
	return nil
}

func (f *specFlag) String() string { return *f.file }
func (*specFlag) Type() string     { return "string" }

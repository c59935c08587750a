// Package model is a cluster in memory, which the real loop and the real rules run against.
//
// A [History] says what people edit and run, and what goes wrong meanwhile. [Play] acts it out, mends
// the faults, and applies until the plan is empty. All along it holds talosgen to its promises.
//
// The world and tofu's state are kept apart, nodes take time to come and go, and looks lag as real
// ones do. The model knows no HCL, YAML or setting: an edit only changes a number. It judges by its
// own truth, and takes nothing from decide but the types of its decisions.
package model

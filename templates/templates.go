// Package templates holds the module's logic, as the files that users get. Nothing in them depends
// on a spec: that reaches them through terraform.tfvars, or in a child module as the variables' defaults.
package templates

import "embed"

// FS has the files that every module gets, and under variants those that a spec chooses among.
//
//go:embed *.tf variants gitignore
var FS embed.FS

// Readme is the text/template of the module's README.
//
//go:embed README.md.tmpl
var Readme string

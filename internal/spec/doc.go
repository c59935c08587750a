// Package spec reads a cluster's HCL into typed values that remember where they were written, and
// checks what the text alone can show.
//
// Each setting is declared once, as a tagged field. The tags drive decoding, suggestions, merging,
// "talosgen explain" and the reference page:
//
//	hcl      the name, then ",required" or ",sum" (a list that adds up when layers merge)
//	default  the built-in value, as it would be written between quotes; commas separate list items
//	unset    in words, what holds without the setting when no fixed value says it
//	range    the bounds of a number, as "1..16"
//	oneof    the accepted words, separated by spaces
//	label    what a block's label stands for; or
//	only     the one label that a block has, as an add-on does
//	doc      one line of meaning
//
// A field whose type is a struct, or a slice of structs, is a block. It embeds Block.
//
// What a change of a setting does to a running cluster is in one table, in impacts.go.
package spec

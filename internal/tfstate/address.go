package tfstate

import (
	"fmt"
	"strconv"
	"strings"
)

// Resource is a resource of a module, as TYPE.NAME.
type Resource string

// Address names one instance of a resource, or all that it has.
type Address string

// Address names all of a resource's instances. Without for_each that is the only one.
func (r Resource) Address() Address { return Address(r) }

// Instance names the instance that has a key.
func (r Resource) Instance(key string) Address { return Address(fmt.Sprintf("%s[%q]", r, key)) }

// Resource is the address without its key.
func (a Address) Resource() Resource {
	resource, _, _ := strings.Cut(string(a), "[")
	return Resource(resource)
}

// Key is that of for_each, or "".
func (a Address) Key() string {
	_, quoted, _ := strings.Cut(strings.TrimSuffix(string(a), "]"), "[")
	key, _ := strconv.Unquote(quoted) // an index of count is no key
	return key
}

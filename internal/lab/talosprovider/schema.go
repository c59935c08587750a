package talosprovider

import (
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/objectplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// mode holds an attribute's flags.
type mode int

const (
	required mode = 1 << iota
	optional
	computed
	sensitive
	writeOnly
	kept // an update plans the value that the state has
)

func (m mode) has(flag mode) bool { return m&flag != 0 }

// attributes serves data sources too: the framework's two kinds of attribute share an interface.
type attributes = map[string]schema.Attribute

func dataAttributes(attrs attributes) map[string]dataschema.Attribute {
	converted := map[string]dataschema.Attribute{}
	for name, attr := range attrs {
		converted[name] = attr
	}
	return converted
}

func text(m mode) schema.StringAttribute {
	attr := schema.StringAttribute{
		Required: m.has(required), Optional: m.has(optional), Computed: m.has(computed),
		Sensitive: m.has(sensitive), WriteOnly: m.has(writeOnly),
	}
	if m.has(kept) {
		attr.PlanModifiers = []planmodifier.String{stringplanmodifier.UseStateForUnknown()}
	}
	return attr
}

func texts(m mode) schema.ListAttribute {
	return schema.ListAttribute{ElementType: types.StringType, Required: m.has(required), Optional: m.has(optional)}
}

func object(m mode, attrs attributes) schema.SingleNestedAttribute {
	attr := schema.SingleNestedAttribute{
		Attributes: attrs,
		Required:   m.has(required), Optional: m.has(optional), Computed: m.has(computed), WriteOnly: m.has(writeOnly),
	}
	if m.has(kept) {
		attr.PlanModifiers = []planmodifier.Object{objectplanmodifier.UseStateForUnknown()}
	}
	return attr
}

func credentialAttributes(m mode) attributes {
	return attributes{"ca_certificate": text(m), "client_certificate": text(m), "client_key": text(m | sensitive)}
}

func timeoutsAttribute(operations ...string) schema.SingleNestedAttribute {
	attrs := attributes{}
	for _, name := range operations {
		attrs[name] = text(optional)
	}
	return object(optional, attrs)
}

// secretsAttribute is computed in the resource and required in the data source.
func secretsAttribute(m mode) schema.SingleNestedAttribute {
	inner := m &^ kept
	pair := object(inner, attributes{"cert": text(inner), "key": text(inner | sensitive)})
	legacy := inner
	if m.has(required) {
		legacy = optional
	}
	return object(m, attributes{
		"certs": object(inner, attributes{
			"etcd": pair, "k8s": pair, "k8s_aggregator": pair, "os": pair,
			"k8s_serviceaccount": object(inner, attributes{"key": text(inner | sensitive)}),
		}),
		"cluster": object(inner, attributes{"id": text(inner), "secret": text(inner | sensitive)}),
		"secrets": object(inner, attributes{
			"aescbc_encryption_secret":    text(legacy | sensitive),
			"bootstrap_token":             text(inner | sensitive),
			"secretbox_encryption_secret": text(inner | sensitive),
		}),
		"trustdinfo": object(inner, attributes{"token": text(inner | sensitive)}),
	})
}

package spec

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Endpoint is a server that speaks HTTPS.
type Endpoint struct {
	Host Server
	Port int
}

func (e Endpoint) String() string {
	return "https://" + net.JoinHostPort(string(e.Host), strconv.Itoa(e.Port))
}

// APIEndpoint is where the Kubernetes API is.
type APIEndpoint struct{ Endpoint }

// APIPort is where each control plane serves the Kubernetes API.
const APIPort = 6443

// UnmarshalText reads a name or address, with or without scheme and port.
func (e *APIEndpoint) UnmarshalText(text []byte) error {
	path, err := e.parse(string(text), APIPort)
	if err == nil && path != "" {
		return fmt.Errorf("the Kubernetes endpoint cannot have a path: write %q", e.Endpoint)
	}
	return err
}

// ProxmoxEndpoint is where the Proxmox API is.
type ProxmoxEndpoint struct{ Endpoint }

// UnmarshalText also reads what people copy from a browser or from other tools' settings.
func (e *ProxmoxEndpoint) UnmarshalText(text []byte) error {
	path, err := e.parse(string(text), 8006)
	if err == nil && path != "" && !strings.HasPrefix(strings.ToLower(path), "/api2") {
		return fmt.Errorf("the Proxmox provider would drop the path %q: write %q", path, e.Endpoint)
	}
	return err
}

func (e *Endpoint) parse(text string, defaultPort int) (path string, err error) {
	u, err := parseURL(text)
	if err != nil {
		return "", err
	}
	if u.Scheme != "https" {
		return "", fmt.Errorf("this API is not served over %s: write https://%s", u.Scheme, u.Host)
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), strconv.Itoa(defaultPort)), 10, 16)
	if err != nil || port == 0 {
		return "", fmt.Errorf("%s is not a port: choose one from 1 to 65535", u.Port())
	}
	e.Port = int(port)
	return u.Path, e.Host.UnmarshalText([]byte(u.Hostname()))
}

// FactoryURL is the base URL of an Image Factory, without a final slash.
type FactoryURL string

// UnmarshalText reads an HTTP or HTTPS URL.
func (f *FactoryURL) UnmarshalText(text []byte) error {
	u, err := parseURL(string(text))
	if err != nil {
		return err
	}
	if u.Scheme != "https" && u.Scheme != "http" || u.Path != "" || u.RawQuery != "" {
		return fmt.Errorf(`%q is not the address of a factory, which is also a container registry: write only a scheme and a host, as in "https://factory.talos.dev"`, text)
	}
	*f = FactoryURL(u.Scheme + "://" + strings.ToLower(u.Host))
	return new(Server).UnmarshalText([]byte(u.Hostname()))
}

// Registry is the factory's address as container images spell it.
func (f FactoryURL) Registry() string {
	_, host, _ := strings.Cut(string(f), "://")
	return host
}

// parseURL assumes HTTPS where text has no scheme, and drops final slashes.
func parseURL(text string) (*url.URL, error) {
	if addr, err := netip.ParseAddr(text); err == nil && addr.Is6() {
		text = "[" + text + "]"
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		return nil, errors.New(`this is not a server's address: write a name or IP address, with a port if needed, as in "host.example.net:443"`)
	}
	if u.User != nil {
		return nil, errors.New("credentials do not belong in the spec: remove everything before the @")
	}
	u.Path = strings.TrimRight(u.Path, "/")
	return u, nil
}

// URL is where a chart, a manifest or a repository is.
type URL string

var scpLike = regexp.MustCompile(`^([\w.-]+@[\w.-]+):(\S+)$`)

// UnmarshalText reads a URL without a password. git's user@host:path becomes an ssh URL.
func (u *URL) UnmarshalText(text []byte) error {
	*u = URL(scpLike.ReplaceAll(text, []byte("ssh://$1/$2")))
	parsed, err := url.Parse(string(*u))
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"https", "http", "oci", "ssh"}, parsed.Scheme) {
		return errors.New(`this is not a URL: write one with its scheme, such as "https://example.net/path"`)
	}
	if _, has := parsed.User.Password(); has || parsed.User != nil && parsed.Scheme != "ssh" {
		return errors.New("credentials do not belong in the spec: remove everything before the @, and use a secret block")
	}
	return nil
}

package proxmox

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

const user = "talosgen@pve"

var errAuthentication = &apiError{status: http.StatusUnauthorized, message: "authentication failure"}

// Token is the user's API token.
func (s *Server) Token() string { return user + "!lab=" + s.secret }

// Login is the user's name and password.
func (s *Server) Login() (username, password string) { return user, s.password }

// SetACL replaces the privileges of the user and the token. Those of a path hold for everything
// below it, down to the next path that has an entry.
func (s *Server) SetACL(acl map[string][]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acl = maps.Clone(acl)
}

// identity is a user or, with token set to its full ID, a token whose privileges are separated.
type identity struct{ user, token string }

func (s *Server) authenticate(r *request) (identity, bool) {
	if s.isLabUser(r) {
		return identity{user: user}, true
	}
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "PVEAPIToken=")
	if !ok {
		return identity{}, false
	}
	return s.tokenOwner(token)
}

func (s *Server) isLabUser(r *request) bool {
	if header := r.Header.Get("Authorization"); header != "" {
		return header == "PVEAPIToken="+s.Token()
	}
	cookie, err := r.Cookie("PVEAuthCookie")
	if err != nil {
		return false
	}
	ticket, err := url.PathUnescape(cookie.Value)
	return err == nil && time.Now().Before(s.tickets[ticket]) && (r.Method == http.MethodGet || r.Header.Get("CSRFPreventionToken") == s.csrf)
}

func (s *Server) login(r *request) (any, error) {
	name := r.FormValue("username")
	if realm := r.FormValue("realm"); realm != "" && !strings.Contains(name, "@") {
		name += "@" + realm
	}
	if name != user || r.FormValue("password") != s.password {
		return nil, errAuthentication
	}
	const ticketLife = 2 * time.Hour
	ticket := "PVE:" + user + ":" + rand.Text()
	s.tickets[ticket] = time.Now().Add(ticketLife)
	return object{"username": user, "ticket": ticket, "CSRFPreventionToken": s.csrf}, nil
}

// ExpireTickets ends every login, as two hours would.
func (s *Server) ExpireTickets() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tickets)
}

// dropGrants takes away the entries of a VM or a pool that is deleted.
func (s *Server) dropGrants(at string) {
	delete(s.acl, at)
	maps.DeleteFunc(s.grants, func(g grant, _ bool) bool { return g.path == at })
}

var configPrivileges = []string{
	"VM.Config.Disk", "VM.Config.CDROM", "VM.Config.CPU", "VM.Config.Memory", "VM.Config.Network",
	"VM.Config.HWType", "VM.Config.Options", "VM.Config.Cloudinit",
}

func (s *Server) allPrivileges() []string {
	byRelease := []string{s.agentPrivilege()}
	if s.atLeast("9") {
		byRelease = append(byRelease, "VM.GuestAgent.FileRead", "VM.GuestAgent.FileSystemMgmt", "VM.GuestAgent.FileWrite",
			"VM.GuestAgent.Unrestricted", "VM.Replicate")
	}
	return slices.Concat([]string{
		"Group.Allocate", "Permissions.Modify", "Realm.Allocate", "Realm.AllocateUser", "User.Modify",
		"Mapping.Modify", "SDN.Allocate", "Sys.Incoming", "Sys.PowerMgmt", "Sys.Syslog",
		"VM.Backup", "VM.Console", "VM.Snapshot", "VM.Snapshot.Rollback",
		"Datastore.Allocate", "Datastore.AllocateSpace", "Datastore.AllocateTemplate", "Datastore.Audit",
		"Mapping.Audit", "Mapping.Use", "Pool.Allocate", "Pool.Audit", "SDN.Audit", "SDN.Use",
		"Sys.AccessNetwork", "Sys.Audit", "Sys.Console", "Sys.Modify",
		"VM.Allocate", "VM.Audit", "VM.Clone", "VM.Migrate", "VM.PowerMgmt",
	}, configPrivileges, byRelease)
}

func (s *Server) agentPrivilege() string {
	if s.atLeast("9") {
		return "VM.GuestAgent.Audit"
	}
	return "VM.Monitor"
}

// privileges are the caller's. A separated token has only those that it shares with its user.
func (s *Server) privileges(at string) []string {
	held := s.userPrivileges(at)
	if s.caller.token == "" {
		return held
	}
	return slices.DeleteFunc(s.granted(s.caller.token, at), func(p string) bool { return !slices.Contains(held, p) })
}

func (s *Server) userPrivileges(at string) []string {
	if s.caller.user != user {
		return s.granted(s.caller.user, at)
	}
	for at = path.Clean("/" + at); ; at = path.Dir(at) {
		if held, ok := s.acl[at]; ok || at == "/" {
			return held
		}
	}
}

// may reports whether the user has one of the privileges.
func (s *Server) may(at string, anyOf ...string) bool {
	return slices.ContainsFunc(s.privileges(at), func(held string) bool { return slices.Contains(anyOf, held) })
}

func (s *Server) require(at string, anyOf ...string) error {
	if s.may(at, anyOf...) {
		return nil
	}
	return &apiError{status: http.StatusForbidden, message: fmt.Sprintf("Permission check failed (%s, %s)", at, strings.Join(anyOf, "|"))}
}

func (s *Server) permissions(r *request) (any, error) {
	asked := r.FormValue("path")
	paths := []string{asked}
	if asked == "" {
		paths = slices.AppendSeq([]string{"/", "/access", "/nodes", "/pool", "/sdn", "/storage", "/vms"}, maps.Keys(s.acl))
		for g := range s.grants {
			paths = append(paths, g.path)
		}
	}
	answer := object{}
	for _, at := range paths {
		held := object{}
		for _, privilege := range s.privileges(at) {
			held[privilege] = 1
		}
		if len(held) > 0 || asked != "" {
			answer[at] = held
		}
	}
	return answer, nil
}

func vmPath(id int) string          { return fmt.Sprintf("/vms/%d", id) }
func storagePath(id string) string  { return "/storage/" + id }
func bridgePath(name string) string { return "/sdn/zones/localnetwork/" + name }

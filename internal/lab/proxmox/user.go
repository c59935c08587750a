package proxmox

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An account is a user. Those that the API makes get in by token only.
type account struct {
	settings record
	tokens   map[string]*token
}

type token struct {
	secret   string
	settings record
}

var (
	userSchema  = schema{texts: strings.Fields("comment email firstname keys lastname"), numbers: []string{"enable", "expire"}}
	tokenSchema = schema{texts: []string{"comment"}, numbers: []string{"expire", "privsep"}}

	userName  = regexp.MustCompile(`^[^\s:/!]+@(pve|pam)$`)
	tokenName = regexp.MustCompile(`^[A-Za-z][-\w.]+$`)
)

const (
	groupsPath      = "/access/groups"
	longestUserName = 64
)

func newAccount() *account {
	return &account{settings: record{"enable": "1", "expire": "0"}, tokens: map[string]*token{}}
}

func (s *Server) userRoutes() map[string]handler {
	const one = "/access/users/{user}"
	const tokenPath = one + "/token/{token}"
	return map[string]handler{
		"GET /access/users":   s.listUsers,
		"POST /access/users":  s.createUser,
		"GET " + one:          s.onUser(getUser, "User.Modify", "Sys.Audit"),
		"PUT " + one:          s.onUser(updateUser, "User.Modify"),
		"DELETE " + one:       s.onUser(s.deleteUser, "User.Modify"),
		"POST " + tokenPath:   s.onUser(createToken, "User.Modify"),
		"GET " + tokenPath:    s.onToken(func(_ *request, t *token) (any, error) { return tokenSchema.show(t.settings), nil }),
		"PUT " + tokenPath:    s.onToken(updateToken),
		"DELETE " + tokenPath: s.onToken(s.deleteToken),
	}
}

// tokenOwner checks a token of the form user!name=secret.
func (s *Server) tokenOwner(text string) (identity, bool) {
	id, secret, _ := strings.Cut(text, "=")
	name, tokenID, _ := strings.Cut(id, "!")
	a := s.accounts[name]
	if a == nil || a.settings["enable"] != "1" || expired(a.settings) {
		return identity{}, false
	}
	t := a.tokens[tokenID]
	if t == nil || t.secret != secret || expired(t.settings) {
		return identity{}, false
	}
	if t.settings["privsep"] == "0" {
		return identity{user: name}, true
	}
	return identity{user: name, token: id}, true
}

func expired(settings record) bool {
	at, _ := strconv.ParseInt(settings["expire"], 10, 64)
	return at > 0 && at < time.Now().Unix()
}

func (s *Server) onUser(h func(*request, *account) (any, error), anyOf ...string) handler {
	return func(r *request) (any, error) {
		if err := s.require(groupsPath, anyOf...); err != nil {
			return nil, err
		}
		a := s.accounts[r.PathValue("user")]
		if a == nil {
			return nil, fmt.Errorf("no such user ('%s')", r.PathValue("user"))
		}
		return h(r, a)
	}
}

func (s *Server) onToken(h func(*request, *token) (any, error)) handler {
	return s.onUser(func(r *request, a *account) (any, error) {
		t := a.tokens[r.PathValue("token")]
		if t == nil {
			return nil, fmt.Errorf("no such token '%s' for user '%s'", r.PathValue("token"), r.PathValue("user"))
		}
		return h(r, t)
	}, "User.Modify")
}

func (s *Server) listUsers(*request) (any, error) {
	list := []object{}
	for _, name := range slices.Sorted(maps.Keys(s.accounts)) {
		if name == s.caller.user || s.may(groupsPath, "User.Modify", "Sys.Audit") {
			entry := userSchema.show(s.accounts[name].settings)
			entry["userid"] = name
			list = append(list, entry)
		}
	}
	return list, nil
}

func (s *Server) mayAllocateUser(name string) error {
	if err := s.require("/access/realm/"+name[strings.LastIndex(name, "@")+1:], "Realm.AllocateUser"); err != nil {
		return err
	}
	return s.require(groupsPath, "User.Modify")
}

func (s *Server) createUser(r *request) (any, error) {
	name := r.FormValue("userid")
	switch err := s.mayAllocateUser(name); {
	case err != nil:
		return nil, err
	case len(name) > longestUserName:
		return nil, badParameter("userid", "value may only be %d characters long", longestUserName)
	case !userName.MatchString(name):
		return nil, badParameter("userid", "invalid format - value '%s' does not look like a valid user name", name)
	case s.accounts[name] != nil:
		return nil, fmt.Errorf("create user failed: user '%s' already exists", name)
	}
	a := newAccount()
	if _, err := updateUser(r, a); err != nil {
		return nil, err
	}
	s.accounts[name] = a
	return nil, nil
}

func getUser(_ *request, a *account) (any, error) {
	answer := userSchema.show(a.settings)
	answer["groups"] = []string{}
	return answer, nil
}

func updateUser(r *request, a *account) (any, error) {
	if group := r.FormValue("groups"); group != "" {
		return nil, fmt.Errorf("no such group '%s'", group)
	}
	settings, err := userSchema.amend(a.settings, r, "userid", "groups", "append", "password")
	if err == nil {
		a.settings = settings
	}
	return nil, err
}

func (s *Server) deleteUser(r *request, _ *account) (any, error) {
	name := r.PathValue("user")
	if err := s.mayAllocateUser(name); err != nil {
		return nil, err
	}
	delete(s.accounts, name)
	maps.DeleteFunc(s.grants, func(g grant, _ bool) bool { return g.holder == name || strings.HasPrefix(g.holder, name+"!") })
	return nil, nil
}

func fullTokenID(r *request) string { return r.PathValue("user") + "!" + r.PathValue("token") }

func createToken(r *request, a *account) (any, error) {
	name := r.PathValue("token")
	switch {
	case !tokenName.MatchString(name):
		return nil, badParameter("tokenid", "value does not match the regex pattern")
	case a.tokens[name] != nil:
		return nil, badParameter("tokenid", "Token already exists.")
	}
	t := &token{secret: uuid(), settings: record{"privsep": "1", "expire": "0"}}
	info, err := updateToken(r, t)
	if err != nil {
		return nil, err
	}
	a.tokens[name] = t
	return object{"full-tokenid": fullTokenID(r), "value": t.secret, "info": info}, nil
}

func updateToken(r *request, t *token) (any, error) {
	settings, err := tokenSchema.amend(t.settings, r)
	if err != nil {
		return nil, err
	}
	t.settings = settings
	return tokenSchema.show(settings), nil
}

func (s *Server) deleteToken(r *request, _ *token) (any, error) {
	delete(s.accounts[r.PathValue("user")].tokens, r.PathValue("token"))
	maps.DeleteFunc(s.grants, func(g grant, _ bool) bool { return g.holder == fullTokenID(r) })
	return nil, nil
}

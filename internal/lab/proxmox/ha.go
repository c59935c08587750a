package proxmox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// haResource is a guest's entry in HA. Calls only queue a request, and the manager acts on it in its next round.
type haResource struct {
	settings record
	// status is what the manager has made of the guest so far. It is "" until its first round.
	status string
	stops  bool
	target *host
}

var haSchema = schema{texts: strings.Fields("comment group state"), numbers: strings.Fields("failback max_relocate max_restart")}

func (r *haResource) state() string { return cmp.Or(r.settings["state"], "started") }

func (g *guest) isManagedByHA() bool { return g.ha != nil && g.ha.state() != "ignored" }

func (g *guest) haID() string { return fmt.Sprint("vm:", g.id) }

// AddToHA has HA manage a guest, as an administrator would.
func (s *Server) AddToHA(id int) error {
	return s.withGuest(id, func(g *guest) { s.addToHA(g, record{}) })
}

func (s *Server) addToHA(g *guest, settings record) {
	if g.ha = (&haResource{settings: settings}); !s.haRuns {
		s.haRuns = true
		s.after(s.opts.HARound, s.manageHA)
	}
}

func (s *Server) manageHA() {
	s.haRuns = false
	for _, g := range s.sortedGuests() {
		if s.haRuns = s.haRuns || g.ha != nil; g.isManagedByHA() {
			s.manage(g)
		}
	}
	if s.haRuns {
		s.after(max(s.opts.HARound, time.Millisecond), s.manageHA)
	}
}

// failoverRounds is how many rounds a host stays away before it is fenced.
const failoverRounds = 6

func (s *Server) manage(g *guest) {
	r := g.ha
	switch {
	case !s.isQuorate(), r.status == "error", g.config["lock"] != "":
	case g.host.rebooting:
		r.status = "freeze"
	case !g.host.online:
		if r.status = "fence"; time.Since(g.host.since) > failoverRounds*s.opts.HARound {
			s.failOver(g)
		}
	case r.target != nil:
		s.moveForHA(g)
	case r.stops:
		r.stops, r.settings["state"], r.status = false, "stopped", "request_stop"
	case r.state() != "started":
		g.powerOff()
		r.status = "stopped"
	case g.running || g.powerOn() == nil:
		r.status = "started"
	default:
		r.status = "error"
	}
}

// failOver moves only the config, and does not ask whether the disks are shared.
func (s *Server) failOver(g *guest) {
	g.ha.status = "recovery"
	if i := slices.IndexFunc(s.sortedHosts(), func(h *host) bool { return h.online && len(s.keptApart(g, h)) == 0 }); i >= 0 {
		g.host = s.sortedHosts()[i]
	}
}

// moveForHA shows a failure only as a guest that has stayed.
func (s *Server) moveForHA(g *guest) {
	target := g.ha.target
	if g.ha.target = nil; !target.online || target == g.host || len(s.keptApart(g, target)) > 0 {
		return
	}
	g.ha.status, g.config["lock"] = "migrate", "migrate"
	s.after(s.opts.TaskTime, func() {
		if delete(g.config, "lock"); g.checkStorageOn(target) == nil {
			_ = g.moveTo(target, true)
		}
	})
}

// askHA is a task that ends once its request is queued.
func (s *Server) askHA(r *request, kind string, g *guest, queue func()) string {
	return s.begin(r, kind, g.id, func() error {
		if g.ha == nil || g.ha.status == "error" {
			return fmt.Errorf("service '%s' in error state, must be disabled and fixed first", g.haID())
		}
		queue()
		return nil
	})
}

func (s *Server) haRoutes() map[string]handler {
	const resources, read, write = "/cluster/ha/resources", "Sys.Audit", "Sys.Console"
	return map[string]handler{
		"POST " + resources + "/{$}": s.createHAResource,
		"GET " + resources + "/{id}": s.onHAResource(read, func(_ *request, g *guest) (any, error) {
			answer := haSchema.show(g.ha.settings)
			answer["sid"], answer["type"], answer["state"] = g.haID(), "vm", g.ha.state()
			return answer, nil
		}),
		"DELETE " + resources + "/{id}": s.onHAResource(write, func(_ *request, g *guest) (any, error) {
			s.dropFromHA(g)
			return nil, nil
		}),
		"POST " + resources + "/{id}/migrate": s.onHAResource(write, func(r *request, g *guest) (any, error) {
			g.ha.target = s.hosts[r.FormValue("node")]
			return object{"sid": g.haID(), "requested-node": r.FormValue("node")}, nil
		}),
	}
}

func (s *Server) guestWithHAID(id string) *guest {
	number, _ := strconv.Atoi(strings.TrimPrefix(id, "vm:")) // no guest has the ID 0
	return s.guests[number]
}

func (s *Server) onHAResource(privilege string, h func(*request, *guest) (any, error)) handler {
	return func(r *request) (any, error) {
		if err := s.require("/", privilege); err != nil {
			return nil, err
		}
		switch g := s.guestWithHAID(r.PathValue("id")); {
		case g != nil && g.ha != nil:
			return h(r, g)
		case r.Method == "DELETE":
			return nil, fmt.Errorf("cannot delete service '%s', not HA managed!", r.PathValue("id")) //nolint:revive,staticcheck // It is Proxmox's wording.
		}
		return nil, fmt.Errorf("no such resource '%s'", r.PathValue("id"))
	}
}

func (s *Server) createHAResource(r *request) (any, error) {
	settings, err := haSchema.amend(nil, r, "sid", "type")
	switch g := s.guestWithHAID(r.FormValue("sid")); {
	case err != nil || !s.may("/", "Sys.Console"):
		return nil, cmp.Or(s.require("/", "Sys.Console"), err)
	case g == nil:
		return nil, errors.New("resource does not exist in cluster")
	case g.ha != nil:
		return nil, fmt.Errorf("create resource failed: resource ID '%s' already defined", g.haID())
	default:
		s.addToHA(g, settings)
		return nil, nil
	}
}

// dropFromHA takes the guest out of the rules too.
func (s *Server) dropFromHA(g *guest) {
	g.ha = nil
	for name, rule := range s.haRules {
		others := slices.DeleteFunc(splitList(rule["resources"]), func(id string) bool { return id == g.haID() })
		if rule["resources"] = strings.Join(others, ","); len(others) == 0 {
			delete(s.haRules, name)
		}
	}
}

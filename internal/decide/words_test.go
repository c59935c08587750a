package decide

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/talosgen/talosgen/internal/snapshot"
)

// This file puts decisions into the few words that the tables expect.

func listed[T any](items []T, words func(T) string) string {
	var all []string
	for _, item := range items {
		all = append(all, words(item))
	}
	return strings.Join(all, "; ")
}

func phrase(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func nodeWords(nodes []NodeName) string { return phrase(snapshot.Strings(nodes)...) }

func wordIf(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

func problemWords(p Problem) string { return phrase(string(p.Node), string(p.Kind)) }

// violationWords is as in "would_lose_quorum cp1 (cp2 unreachable) unless --allow-downtime".
func violationWords(v Violation) string {
	return phrase(string(v.Kind), nodeWords(v.Nodes), v.Name, string(v.Host), string(v.Obstacle),
		listed(v.Troubles, func(t StorageTrouble) string { return phrase(string(t.Kind), t.Name) }),
		wordIf(len(v.Problems) > 0, "("+listed(v.Problems, problemWords)+")"),
		wordIf(v.AllowedBy != "", "unless "+string(v.AllowedBy)), wordIf(v.CannotUndo, "for good"))
}

func noticeWords(n Notice) string {
	return phrase(string(n.Kind), nodeWords(n.Nodes), n.Name, string(n.Host), wordIf(n.Name == "", phrase(slices.Clone(n.Names)...)))
}

func stopWords(s Stop) string {
	return "STOP " + phrase(listed(s.Violations, violationWords), wordIf(len(s.Failed) > 0, "failed"))
}

// jobWords is as in "w1 ChangeVM PowerCycle (memory: reboot)".
func jobWords(j Job) string {
	words := []string{string(j.Node), map[Fate]string{Add: "Add", Replace: "Replace", Remove: "Remove"}[j.Fate]}
	for field, value := range reflect.ValueOf(j.Work).Fields() {
		words = append(words, wordIf(!value.IsZero(), field.Name))
	}
	return phrase(append(words, wordIf(j.Revives, "Revives"), wordIf(len(j.Causes) > 0, "("+listed(j.Causes, causeWords)+")"))...)
}

func causeWords(c Cause) string {
	return phrase(wordIf(c.Kind != SettingChanges, string(c.Kind)), c.Setting, c.Slot, c.Key, string(c.Obstacle)) + ": " + c.Effect.String()
}

func kindOfAction(a Action) string { return reflect.TypeOf(a).Name() }

// actionWords is as in "Drain w1 w2".
func actionWords(actions Do) string {
	words := []string{kindOfAction(actions[0])}
	for _, action := range actions {
		words = append(words, objectWords(action))
	}
	return phrase(words...)
}

func addressWords(a snapshot.Address) string { return string(a.Part) + wordIf(a.Key != "", "/"+a.Key) }

var verbSigns = map[snapshot.Verb]string{snapshot.Create: "+", snapshot.Update: "~", snapshot.Replace: "-+", snapshot.Delete: "-"}

func objectWords(action Action) string {
	var words []string
	switch a := action.(type) {
	case ApplyPlan:
		for _, c := range a.Plan.Changes {
			words = append(words, wordIf(c.Part != snapshot.PartFirstConfig, verbSigns[c.Verb]+addressWords(c.Address)))
		}
	case Import:
		for _, i := range a.Imports {
			words = append(words, addressWords(i.Address))
		}
	case ForgetRecords:
		for _, address := range a.Addresses {
			words = append(words, addressWords(address))
		}
	case CompleteRecords:
		for _, vm := range a.VMs {
			words = append(append(words, string(vm.Node)), vm.Slots...)
		}
	case ReleaseAction:
		return phrase(string(a.Step), a.Owner, wordIf(a.Moves, "moving"))
	case SyncManifests:
		return string(a.Excuses)
	case Prune:
		for _, e := range slices.Concat(a.Deleted, a.Forgotten) {
			words = append(words, wordIf(slices.Contains(a.Deleted, e), "-")+e.Name)
		}
	case BeginStep:
		return nodeWords(a.Nodes)
	case RunCheck:
		return nodeWords(a.Nodes)
	case RunHook:
		return phrase(string(a.Hook), nodeWords(a.Nodes))
	case Migrate:
		return phrase(string(a.Node), "to", string(a.To))
	case MarkVM:
		return phrase(string(a.Node), strings.ReplaceAll(phrase(snapshot.Strings(a.Marks)...), "talosgen.", ""), wordIf(!a.OnBoot, "off at boot"))
	case ShutDown:
		return phrase(string(a.Name), wordIf(a.Through.ID != 0, "through Proxmox"))
	case EnterPhase:
		return strconv.Itoa(int(a.Phase))
	case BackUpState:
		return string(a.Occasion)
	case Notify:
		return noticeWords(a.Notice)
	case Upgrade:
		return phrase(string(a.Name), wordIf(a.Force, "by force"), map[UpgradeWay]string{InstallAtBoot: "staged", BootInstalled: "as installed"}[a.Way])
	default:
		for _, field := range []string{"Node", "Name", "Host"} {
			if value := reflect.ValueOf(action).FieldByName(field); value.IsValid() {
				return value.String()
			}
		}
	}
	return phrase(words...)
}

package machineconfig

import (
	"math"
	"net/netip"
	"slices"
	"strconv"

	"github.com/siderolabs/talos/pkg/machinery/config"
)

// checkPodRoom warns when the controller manager would run out of pod subnets, one per node.
func (v validation) checkPodRoom(cfg config.Provider) {
	c, args := v.cluster, cfg.Cluster().ControllerManager().ExtraArgs()
	for _, text := range cfg.Cluster().Network().PodCIDRs() {
		pods, err := netip.ParsePrefix(text)
		if err != nil {
			continue
		}
		perNode, flag := 24, "node-cidr-mask-size-ipv4"
		if pods.Addr().Is6() {
			perNode, flag = 64, "node-cidr-mask-size-ipv6"
		}
		for _, value := range slices.Concat(args["node-cidr-mask-size"], args[flag]) {
			perNode, _ = strconv.Atoi(value)
		}
		if room := math.Floor(math.Exp2(float64(perNode - pods.Bits()))); room < float64(len(c.Nodes)) {
			v.diags.Warnf(c.PodCIDRs.Or(c.At), "Pod range too small", "Each node takes a /%d, so %s has room for %.0f of the %d nodes, and the others would run no pods. Widen pod_cidrs, or patch the controller manager's %s.", perNode, pods, room, len(c.Nodes), flag)
		}
	}
}

package component

// flags are what each release answers to --help, with the hidden ones that it still takes. For etcd, and for
// Kubernetes from 1.35 on, they are those in the source.
var flags = map[Program]*Vocabulary{
	Kubelet: vocabulary([]group{
		{names: `address allowed-unsafe-sysctls anonymous-auth authentication-token-webhook authentication-token-webhook-cache-ttl
		authorization-mode authorization-webhook-cache-authorized-ttl authorization-webhook-cache-unauthorized-ttl
		bootstrap-kubeconfig cert-dir cgroup-driver cgroup-root cgroups-per-qos client-ca-file cloud-provider cluster-dns
		cluster-domain config config-dir container-log-max-files container-log-max-size container-runtime-endpoint
		contention-profiling cpu-cfs-quota cpu-cfs-quota-period cpu-manager-policy cpu-manager-policy-options
		cpu-manager-reconcile-period enable-controller-attach-detach enable-debugging-handlers enable-server enforce-node-allocatable
		event-burst event-qps eviction-hard eviction-max-pod-grace-period eviction-minimum-reclaim
		eviction-pressure-transition-period eviction-soft eviction-soft-grace-period exit-on-lock-contention
		experimental-allocatable-ignore-eviction experimental-mounter-path fail-swap-on feature-gates file-check-frequency
		hairpin-mode healthz-bind-address healthz-port help hostname-override housekeeping-interval http-check-frequency
		image-credential-provider-bin-dir image-credential-provider-config image-gc-high-threshold image-gc-low-threshold
		image-service-endpoint kernel-memcg-notification kube-api-burst kube-api-content-type kube-api-qps kube-reserved
		kube-reserved-cgroup kubeconfig kubelet-cgroups local-storage-capacity-isolation lock-file log-flush-frequency
		log-json-info-buffer-size log-json-split-stream logging-format make-iptables-util-chains manifest-url manifest-url-header
		max-open-files max-pods maximum-dead-containers maximum-dead-containers-per-container memory-manager-policy
		minimum-container-ttl-duration minimum-image-ttl-duration node-ip node-labels node-status-max-images
		node-status-update-frequency oom-score-adj pod-cidr pod-manifest-path pod-max-pids pods-per-core port protect-kernel-defaults
		provider-id qos-reserved read-only-port register-node register-with-taints registry-burst registry-qps reserved-cpus
		reserved-memory resolv-conf root-dir rotate-certificates rotate-server-certificates runonce runtime-cgroups
		runtime-request-timeout seccomp-default serialize-image-pulls streaming-connection-idle-timeout sync-frequency system-cgroups
		system-reserved system-reserved-cgroup tls-cert-file tls-cipher-suites tls-min-version tls-private-key-file
		topology-manager-policy topology-manager-policy-options topology-manager-scope v version vmodule volume-plugin-dir
		volume-stats-agg-period`},
		{since: 30, names: `log-text-info-buffer-size log-text-split-stream`},
		{since: 31, names: `fail-cgroupv1`},
		{until: 27, names: `add-dir-header alsologtostderr cni-bin-dir cni-cache-dir cni-conf-dir container-runtime docker
		docker-endpoint docker-env-metadata-whitelist docker-only docker-root docker-tls docker-tls-ca docker-tls-cert docker-tls-key
		dynamic-config-dir experimental-check-node-capabilities-before-mount experimental-kernel-memcg-notification
		experimental-logging-sanitization image-pull-progress-deadline log-backtrace-at log-dir log-file log-file-max-size
		logtostderr master-service-namespace network-plugin network-plugin-mtu non-masquerade-cidr one-output
		really-crash-for-testing skip-headers skip-log-headers stderrthreshold`},
		{until: 30, names: `azure-container-registry-config`},
		{until: 31, names: `iptables-drop-bit iptables-masquerade-bit keep-terminated-pod-volumes`},
		{until: 34, names: `cloud-config register-schedulable`},
		{until: 35, names: `pod-infra-container-image`},
		{until: 37, names: `application-metrics-count-limit boot-id-file container-hints containerd containerd-namespace
		enable-load-reader event-storage-age-limit event-storage-event-limit global-housekeeping-interval log-cadvisor-usage
		machine-id-file storage-driver-buffer-duration storage-driver-db storage-driver-host storage-driver-password
		storage-driver-secure storage-driver-table storage-driver-user`},
	}),
	APIServer: vocabulary([]group{
		{names: `admission-control admission-control-config-file advertise-address aggregator-reject-forwarding-redirect
		allow-metric-labels allow-metric-labels-manifest allow-privileged anonymous-auth api-audiences apiserver-count
		audit-log-batch-buffer-size audit-log-batch-max-size audit-log-batch-max-wait audit-log-batch-throttle-burst
		audit-log-batch-throttle-enable audit-log-batch-throttle-qps audit-log-compress audit-log-format audit-log-maxage
		audit-log-maxbackup audit-log-maxsize audit-log-mode audit-log-path audit-log-truncate-enabled
		audit-log-truncate-max-batch-size audit-log-truncate-max-event-size audit-log-version audit-policy-file
		audit-webhook-batch-buffer-size audit-webhook-batch-initial-backoff audit-webhook-batch-max-size audit-webhook-batch-max-wait
		audit-webhook-batch-throttle-burst audit-webhook-batch-throttle-enable audit-webhook-batch-throttle-qps
		audit-webhook-config-file audit-webhook-initial-backoff audit-webhook-mode audit-webhook-truncate-enabled
		audit-webhook-truncate-max-batch-size audit-webhook-truncate-max-event-size audit-webhook-version authentication-config
		authentication-token-webhook-cache-ttl authentication-token-webhook-config-file authentication-token-webhook-version
		authorization-config authorization-mode authorization-policy-file authorization-webhook-cache-authorized-ttl
		authorization-webhook-cache-unauthorized-ttl authorization-webhook-config-file authorization-webhook-version bind-address
		cert-dir client-ca-file contention-profiling cors-allowed-origins debug-socket-path default-not-ready-toleration-seconds
		default-unreachable-toleration-seconds default-watch-cache-size delete-collection-workers disable-admission-plugins
		disabled-metrics egress-selector-config-file enable-admission-plugins enable-aggregator-routing enable-bootstrap-token-auth
		enable-garbage-collector enable-logs-handler enable-priority-and-fairness encryption-provider-config
		encryption-provider-config-automatic-reload endpoint-reconciler-type etcd-cafile etcd-certfile etcd-compaction-interval
		etcd-count-metric-poll-period etcd-db-metric-poll-interval etcd-healthcheck-timeout etcd-keyfile etcd-prefix
		etcd-readycheck-timeout etcd-servers etcd-servers-overrides event-ttl external-hostname feature-gates goaway-chance help
		http2-max-streams-per-connection kubelet-certificate-authority kubelet-client-certificate kubelet-client-key kubelet-port
		kubelet-preferred-address-types kubelet-read-only-port kubelet-timeout kubernetes-service-node-port
		lease-reuse-duration-seconds livez-grace-period log-flush-frequency log-json-info-buffer-size log-json-split-stream
		logging-format max-connection-bytes-per-sec max-mutating-requests-inflight max-requests-inflight min-request-timeout
		oidc-ca-file oidc-client-id oidc-groups-claim oidc-groups-prefix oidc-issuer-url oidc-required-claim oidc-signing-algs
		oidc-username-claim oidc-username-prefix peer-advertise-ip peer-advertise-port peer-ca-file permit-address-sharing
		permit-port-sharing profiling proxy-client-cert-file proxy-client-key-file request-timeout requestheader-allowed-names
		requestheader-client-ca-file requestheader-extra-headers-prefix requestheader-group-headers requestheader-username-headers
		runtime-config secure-port service-account-extend-token-expiration service-account-issuer service-account-jwks-uri
		service-account-key-file service-account-lookup service-account-max-token-expiration service-account-signing-key-file
		service-cluster-ip-range service-node-port-range show-hidden-metrics-for-version shutdown-delay-duration
		shutdown-send-retry-after shutdown-watch-termination-grace-period storage-backend storage-media-type
		strict-transport-security-directives tls-cert-file tls-cipher-suites tls-min-version tls-private-key-file tls-sni-cert-key
		token-auth-file tracing-config-file v version vmodule watch-cache watch-cache-sizes`},
		{since: 30, names: `log-text-info-buffer-size log-text-split-stream`},
		{since: 31, names: `disable-http2-serving emulated-version storage-initialization-timeout`},
		{since: 32, names: `requestheader-uid-headers service-account-signing-endpoint`},
		{since: 33, names: `emulation-forward-compatible runtime-config-emulation-forward-compatible`},
		{since: 34, names: `coordinated-leadership-lease-duration coordinated-leadership-renew-deadline
		coordinated-leadership-retry-period`},
		{since: 35, names: `min-compatibility-version`},
		{since: 36, names: `tls-curve-preferences`},
		{until: 27, names: `add-dir-header address alsologtostderr deserialization-cache-size enable-swagger-ui
		experimental-encryption-provider-config experimental-logging-sanitization identity-lease-duration-seconds
		identity-lease-renew-interval-seconds insecure-bind-address insecure-port log-backtrace-at log-dir log-file log-file-max-size
		logtostderr master-service-namespace one-output port service-account-api-audiences skip-headers skip-log-headers
		stderrthreshold target-ram-mb`},
		{until: 31, names: `cloud-provider-gce-l7lb-src-cidrs`},
		{until: 33, names: `cloud-config cloud-provider`},
	}),
	ControllerManager: vocabulary([]group{
		{names: `allocate-node-cidrs allow-metric-labels allow-metric-labels-manifest allow-untagged-cloud
		attach-detach-reconcile-sync-period authentication-kubeconfig authentication-skip-lookup
		authentication-token-webhook-cache-ttl authentication-tolerate-lookup-failure authorization-always-allow-paths
		authorization-kubeconfig authorization-webhook-cache-authorized-ttl authorization-webhook-cache-unauthorized-ttl bind-address
		cert-dir cidr-allocator-type client-ca-file cloud-config cloud-provider cluster-cidr cluster-name cluster-signing-cert-file
		cluster-signing-duration cluster-signing-key-file cluster-signing-kube-apiserver-client-cert-file
		cluster-signing-kube-apiserver-client-key-file cluster-signing-kubelet-client-cert-file
		cluster-signing-kubelet-client-key-file cluster-signing-kubelet-serving-cert-file cluster-signing-kubelet-serving-key-file
		cluster-signing-legacy-unknown-cert-file cluster-signing-legacy-unknown-key-file concurrent-cron-job-syncs
		concurrent-deployment-syncs concurrent-endpoint-syncs concurrent-ephemeralvolume-syncs concurrent-gc-syncs
		concurrent-horizontal-pod-autoscaler-syncs concurrent-job-syncs concurrent-namespace-syncs concurrent-rc-syncs
		concurrent-replicaset-syncs concurrent-resource-quota-syncs concurrent-service-endpoint-syncs concurrent-service-syncs
		concurrent-serviceaccount-token-syncs concurrent-statefulset-syncs concurrent-ttl-after-finished-syncs
		concurrent-validating-admission-policy-status-syncs configure-cloud-routes contention-profiling controller-start-interval
		controllers disable-attach-detach-reconcile-sync disabled-metrics enable-dynamic-provisioning enable-garbage-collector
		enable-hostpath-provisioner enable-leader-migration endpoint-updates-batch-period endpointslice-updates-batch-period
		external-cloud-volume-plugin feature-gates flex-volume-plugin-dir help horizontal-pod-autoscaler-cpu-initialization-period
		horizontal-pod-autoscaler-downscale-stabilization horizontal-pod-autoscaler-initial-readiness-delay
		horizontal-pod-autoscaler-sync-period horizontal-pod-autoscaler-tolerance http2-max-streams-per-connection kube-api-burst
		kube-api-content-type kube-api-qps kubeconfig large-cluster-size-threshold leader-elect leader-elect-lease-duration
		leader-elect-renew-deadline leader-elect-resource-lock leader-elect-resource-name leader-elect-resource-namespace
		leader-elect-retry-period leader-migration-config legacy-service-account-token-clean-up-period log-flush-frequency
		log-json-info-buffer-size log-json-split-stream logging-format master max-endpoints-per-slice min-resync-period
		mirroring-concurrent-service-endpoint-syncs mirroring-endpointslice-updates-batch-period mirroring-max-endpoints-per-subset
		namespace-sync-period node-cidr-mask-size node-cidr-mask-size-ipv4 node-cidr-mask-size-ipv6 node-eviction-rate
		node-monitor-grace-period node-monitor-period node-startup-grace-period node-sync-period permit-address-sharing
		permit-port-sharing profiling pv-recycler-increment-timeout-nfs pv-recycler-minimum-timeout-hostpath
		pv-recycler-minimum-timeout-nfs pv-recycler-pod-template-filepath-hostpath pv-recycler-pod-template-filepath-nfs
		pv-recycler-timeout-increment-hostpath pvclaimbinder-sync-period requestheader-allowed-names requestheader-client-ca-file
		requestheader-extra-headers-prefix requestheader-group-headers requestheader-username-headers resource-quota-sync-period
		root-ca-file route-reconciliation-period secondary-node-eviction-rate secure-port service-account-private-key-file
		service-cluster-ip-range show-hidden-metrics-for-version terminated-pod-gc-threshold tls-cert-file tls-cipher-suites
		tls-min-version tls-private-key-file tls-sni-cert-key unhealthy-zone-threshold use-service-account-credentials v version
		vmodule`},
		{since: 30, names: `disable-force-detach-on-timeout log-text-info-buffer-size log-text-split-stream`},
		{since: 31, names: `disable-http2-serving emulated-version`},
		{since: 32, names: `concurrent-daemonset-syncs requestheader-uid-headers`},
		{since: 35, names: `concurrent-device-taint-eviction-syncs min-compatibility-version`},
		{since: 36, names: `concurrent-resourceclaim-syncs tls-curve-preferences`},
		{since: 37, names: `concurrent-disruption-syncs`},
		{until: 27, names: `add-dir-header address alsologtostderr deleting-pods-burst deleting-pods-qps enable-taint-manager
		experimental-cluster-signing-duration experimental-logging-sanitization log-backtrace-at log-dir log-file log-file-max-size
		logtostderr one-output pod-eviction-timeout port register-retry-count skip-headers skip-log-headers stderrthreshold`},
		{until: 31, names: `cloud-provider-gce-lb-src-cidrs horizontal-pod-autoscaler-downscale-delay
		horizontal-pod-autoscaler-upscale-delay volume-host-allow-local-loopback volume-host-cidr-denylist`},
	}),
	Scheduler: vocabulary([]group{
		{names: `allow-metric-labels allow-metric-labels-manifest authentication-kubeconfig authentication-skip-lookup
		authentication-token-webhook-cache-ttl authentication-tolerate-lookup-failure authorization-always-allow-paths
		authorization-kubeconfig authorization-webhook-cache-authorized-ttl authorization-webhook-cache-unauthorized-ttl bind-address
		cert-dir client-ca-file config contention-profiling disabled-metrics feature-gates help http2-max-streams-per-connection
		kube-api-burst kube-api-content-type kube-api-qps kubeconfig leader-elect leader-elect-lease-duration
		leader-elect-renew-deadline leader-elect-resource-lock leader-elect-resource-name leader-elect-resource-namespace
		leader-elect-retry-period log-flush-frequency log-json-info-buffer-size log-json-split-stream logging-format master
		permit-address-sharing permit-port-sharing pod-max-in-unschedulable-pods-duration profiling requestheader-allowed-names
		requestheader-client-ca-file requestheader-extra-headers-prefix requestheader-group-headers requestheader-username-headers
		secure-port show-hidden-metrics-for-version tls-cert-file tls-cipher-suites tls-min-version tls-private-key-file
		tls-sni-cert-key v version vmodule write-config-to`},
		{since: 30, names: `log-text-info-buffer-size log-text-split-stream`},
		{since: 31, names: `disable-http2-serving emulated-version`},
		{since: 32, names: `requestheader-uid-headers`},
		{since: 35, names: `min-compatibility-version`},
		{since: 36, names: `tls-curve-preferences`},
		{until: 27, names: `add-dir-header address alsologtostderr experimental-logging-sanitization log-backtrace-at log-dir
		log-file log-file-max-size logtostderr one-output port skip-headers skip-log-headers stderrthreshold`},
		{until: 28, names: `lock-object-name lock-object-namespace`},
	}),
	Proxy: vocabulary([]group{
		{names: `bind-address bind-address-hard-fail boot-id-file cleanup cluster-cidr config config-sync-period
		conntrack-max-per-core conntrack-min conntrack-tcp-be-liberal conntrack-tcp-timeout-close-wait
		conntrack-tcp-timeout-established conntrack-udp-timeout conntrack-udp-timeout-stream detect-local-mode feature-gates
		healthz-bind-address healthz-port help hostname-override init-only iptables-localhost-nodeports iptables-masquerade-bit
		iptables-min-sync-period iptables-sync-period ipvs-exclude-cidrs ipvs-min-sync-period ipvs-scheduler ipvs-strict-arp
		ipvs-sync-period ipvs-tcp-timeout ipvs-tcpfin-timeout ipvs-udp-timeout kube-api-burst kube-api-content-type kube-api-qps
		kubeconfig log-flush-frequency log-json-info-buffer-size log-json-split-stream logging-format machine-id-file masquerade-all
		master metrics-bind-address metrics-port nodeport-addresses oom-score-adj pod-bridge-interface pod-interface-name-prefix
		profiling proxy-mode show-hidden-metrics-for-version v version vmodule write-config-to`},
		{since: 30, names: `log-text-info-buffer-size log-text-split-stream`},
		{until: 27, names: `add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size logtostderr one-output
		skip-headers skip-log-headers stderrthreshold udp-timeout`},
		{until: 31, names: `proxy-port-range`},
	}),
	Etcd: vocabulary([]group{
		{names: `advertise-client-urls auth-token auth-token-ttl auto-compaction-mode auto-compaction-retention auto-tls
		backend-batch-interval backend-batch-limit backend-bbolt-freelist-type bcrypt-cost cert-file cipher-suites
		client-cert-allowed-hostname client-cert-auth client-cert-file client-crl-file client-key-file cluster-active-size
		cluster-remove-delay cluster-sync-interval config config-file cors data-dir discovery-fallback discovery-srv
		discovery-srv-name election-timeout enable-grpc-gateway enable-log-rotation enable-pprof force force-new-cluster
		grpc-keepalive-interval grpc-keepalive-min-time grpc-keepalive-timeout heartbeat-interval host-whitelist
		initial-advertise-peer-urls initial-cluster initial-cluster-state initial-cluster-token initial-election-tick-advance
		key-file listen-client-http-urls listen-client-urls listen-metrics-urls listen-peer-urls log-level log-outputs
		log-rotation-config-json logger max-concurrent-streams max-request-bytes max-result-buffer max-retry-attempts max-snapshots
		max-txn-ops max-wals metrics name peer-auto-tls peer-cert-allowed-cn peer-cert-allowed-hostname peer-cert-file
		peer-client-cert-auth peer-client-cert-file peer-client-key-file peer-crl-file peer-election-timeout peer-heartbeat-interval
		peer-key-file peer-trusted-ca-file pre-vote quota-backend-bytes raft-read-timeout raft-write-timeout retry-interval
		self-signed-cert-validity snapshot snapshot-count socket-reuse-address socket-reuse-port strict-reconfig-check
		tls-max-version tls-min-version trusted-ca-file unsafe-no-fsync v v2-deprecation version vv wal-dir`},
		{since: 6, names: `bootstrap-defrag-threshold-megabytes compact-hash-check-time compaction-batch-limit
		compaction-sleep-interval corrupt-check-time discovery-cacert discovery-cert discovery-dial-timeout discovery-endpoints
		discovery-insecure-skip-tls-verify discovery-insecure-transport discovery-keepalive-time discovery-keepalive-timeout
		discovery-key discovery-password discovery-request-timeout discovery-token discovery-user distributed-tracing-address
		distributed-tracing-instance-id distributed-tracing-sampling-rate distributed-tracing-service-name downgrade-check-time
		enable-distributed-tracing feature-gates log-format max-learners memory-mlock peer-skip-client-san-verification
		snapshot-catchup-entries warning-apply-duration warning-unary-request-duration watch-progress-notify-interval`},
		{until: 6, names: `enable-v2 experimental-enable-v2v3 proxy proxy-dial-timeout proxy-failure-wait proxy-read-timeout
		proxy-refresh-interval proxy-write-timeout`},
		{until: 7, names: `discovery discovery-proxy experimental-bootstrap-defrag-threshold-megabytes
		experimental-compact-hash-check-enabled experimental-compact-hash-check-time experimental-compaction-batch-limit
		experimental-compaction-sleep-interval experimental-corrupt-check-time experimental-distributed-tracing-address
		experimental-distributed-tracing-instance-id experimental-distributed-tracing-sampling-rate
		experimental-distributed-tracing-service-name experimental-downgrade-check-time experimental-enable-distributed-tracing
		experimental-enable-lease-checkpoint experimental-enable-lease-checkpoint-persist experimental-initial-corrupt-check
		experimental-memory-mlock experimental-peer-skip-client-san-verification experimental-snapshot-catchup-entries
		experimental-stop-grpc-service-on-defrag experimental-txn-mode-write-with-shared-buffer experimental-warning-apply-duration
		experimental-watch-progress-notify-interval`},
		{since: 6, until: 7, names: `experimental-warning-unary-request-duration`},
	}),
}

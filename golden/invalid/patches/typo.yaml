machine:
  kubelet:
    extraArg:
      max-pods: "200"
---
apiVersion: v1alpha1
kind: ZswapConfig

"""The lives of pods: provisioners, the warm pool, and the client that speaks to a pod."""

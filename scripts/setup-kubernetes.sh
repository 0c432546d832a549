#!/bin/sh
# Installs what the full tests run: Kubernetes' control plane, etcd, kubectl, an S3 server and actionlint.
set -eu
cd "$(dirname "$0")/.."
prefix="$PWD/.tools/kubernetes"

missing=
for program in kube-apiserver kube-controller-manager kube-scheduler kubectl etcd etcdctl weed actionlint; do
    [ -x "$prefix/bin/$program" ] || missing="$missing $program"
done
[ -n "$missing" ] || exit 0

if ! command -v micromamba >/dev/null; then
    cat >&2 <<EOF
The full tests need these programs in $prefix/bin:$missing.
They come from conda-forge, through micromamba, which is not installed.
Install it (https://mamba.readthedocs.io) and run this again, or link your own builds into that folder.
EOF
    exit 1
fi

echo "Installing Kubernetes, etcd, SeaweedFS and actionlint into .tools/kubernetes"
[ -d "$prefix/conda-meta" ] && action=install || action=create
micromamba "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    kubernetes-server=1.34 kubernetes-client=1.34 etcd seaweedfs=4 actionlint

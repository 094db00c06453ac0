# A script written against release 0.2: each command, flag, JSON key and variable that it added.
# shellcheck shell=bash disable=SC2034,SC2154
holds() { python3 -c "import json; it = json.load(open('out.json')); assert $1, it"; }
export KERNPACK_CACHE_DIR=$scratch/cache KERNPACK_CACHE_SIZE=10M KERNPACK_LOG=off
stored=$case_folder/..
file=$stored/release2/everything.kernpack

# Every stored manifest still plans what it did.
for pair in version2:3 functions:2 calling:3 tuned:6 specialized:1 release2/everything:2; do
  "$kernpack" check "$stored/${pair%:*}.yaml" --json >out.json 2>"$log"
  holds "it['kernels'][0]['offered'] == ${pair#*:}"
done
logged "$kernpack" check demo.yaml --forms native

"$kernpack" list "$file" --json >out.json
holds "it['format_version'] == 2 and it['kernels'][2]['tables'][0].keys() >= {'call', 'device', 'note'}"
holds "it['machine_code'][0].keys() >= {'owner', 'architecture', 'devices', 'toolkit', 'driver'}"
logged "$kernpack" strip "$file" --arch 90 -o hopper.kernpack
logged "$kernpack" verify hopper.kernpack --all
logged "$kernpack" explain hopper.kernpack shift --size rows=1 width=128 --device 9.0 --model X
said "block=32"
logged "$kernpack" explain "$file" pick --device 9.0 --form native
KERNPACK_FORM=native logged "$kernpack" link "$file" pick --device 9.0 -o linked
echo '__device__ int a(int x) { return x; } __device__ int b(int x) { return x * N; }' >mine.cu
logged "$kernpack" link "$file" apply --device 9.0 --with steps=mine.cu:a,b --nvrtc-flag=-DN=77 \
  --emit ptx -o linked.ptx
grep -q ', 77;' linked.ptx
logged "$kernpack" cache warm "$stored/tuned.kernpack" --recording "$stored/tuned_run" --model X

building=(--arch 90 --forms native -I . -D A=1 --nvcc "$CUDACXX" --nvcc-flag=-lineinfo
  --host-compiler "$CXX" --launcher env --python python3 -j 1)
echo '__global__ void lone(int* out) { *out = A; }' >lone.cu
logged "$kernpack" init lone.cu -o lone.yaml "${building[@]}"
"$kernpack" compare lone.yaml lone --device 9.0 --samples 1 --fail-above 50 --json "${building[@]}" \
  >out.json 2>"$log"
holds "it.keys() >= {'package', 'device', 'bytes', 'seconds'}"
holds "it['kernels'][0].keys() >= {'name', 'nvcc_estimate', 'better_forms', 'advice'}"
holds "it['kernels'][0]['nvcc_estimate'].keys() >= {'runs', 'seconds', 'bytes'}"
one="it['kernels'][0]['combinations'][0]"
holds "$one['same_code'] and $one.keys() >= {'values', 'architecture', 'route', 'excess_percent'}"
holds "$one['kernpack'].keys() & $one['nvcc'].keys() >= {'registers', 'spills', 'instructions', 'bytes', 'seconds'}"

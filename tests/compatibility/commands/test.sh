# A script written against the first release: each command, flag, JSON key and variable.
# shellcheck shell=bash disable=SC2034,SC2154
holds() { python3 -c "import json; it = json.load(open('out.json')); assert $1, it"; }
export KERNPACK_CACHE_DIR=$scratch/cache KERNPACK_CACHE_SIZE=10M KERNPACK_CACHE_SHARED=1

logged "$kernpack" --version
"$kernpack" check every_key.yaml --json --nvcc "$CUDACXX" -I . >out.json 2>"$log"
holds "it['package'] == 'keys' and it['architectures'] == ['80', '90a', '120f']"
holds "it['forms'] == ['lto', 'ptx', 'cubin'] and it['prelinks'] == 8"
holds "{'variants', 'units', 'steps'} <= set(it) and it['kernels'][0]['combinations'] == 24"
holds "{'name', 'axes', 'variants', 'units'} <= set(it['kernels'][0]) & set(it['slots'][0])"

cp "$case_folder"/../version1.{yaml,cu,cuh} .
logged "$kernpack" build version1.yaml --output new.kernpack --arch 80,90 --forms lto -I . -D A=1 \
  --nvcc-flag=-lineinfo --header kernels.hpp --nvcc "$CUDACXX" --host-compiler "$CXX" \
  --launcher env --python python3 --jobs 1
grep -q 'namespace old' kernels.hpp

file=$case_folder/../version1.kernpack
"$kernpack" list "$file" --json >out.json
holds "[it[key] for key in ('package', 'format_version', 'toolkit', 'bytes')] == ['old', 1, '13.0', 24328]"
holds "it['kernels'][0]['name'] == 'apply' and it['kernels'][0]['signature'] == 'void(\$T*)'"
holds "it['kernels'][0]['architectures'] == ['90'] and it['kernels'][0]['slots'][0]['open']"
holds "it['kernels'][0]['axes'][1].items() >= {'name': 'step', 'values': ['1', '2'], 'default': '1'}.items()"
holds "{'owner', 'architecture', 'form', 'count', 'bytes'} <= set(it['images'][0])"
holds "{'route', 'driver', 'nvjitlink'} <= set(it['routes'][0])"
logged "$kernpack" extract "$file" -o images
logged "$kernpack" strip "$file" --arch 90 -o same.kernpack
cmp "$file" same.kernpack

request=(new.kernpack apply type=f32 step=1 --device 9.0)
echo '__device__ float mine(float x) { return x * 3; }' >mine.cu
logged "$kernpack" verify new.kernpack --all -j 1
logged "$kernpack" explain "${request[@]}" --driver 13.0 --form lto
logged "$kernpack" link "${request[@]}" --with change=mine.cu:mine --emit ptx -o linked.ptx
grep -q 0f40400000 linked.ptx
KERNPACK_NO_LINK=1 fails_with "prelink:" logged "$kernpack" link "${request[@]}" -o linked
KERNPACK_NVJITLINK=none fails_with "found none" logged "$kernpack" link "${request[@]}" -o linked
KERNPACK_FORM=ptx fails_with "form ptx" logged "$kernpack" link "${request[@]}" -o linked
KERNPACK_DUMP=dump KERNPACK_LOG=info logged "$kernpack" link "${request[@]}" --emit cubin -o linked
said "kernpack: linked"
test -s dump/*/result.cubin

logged "$kernpack" cache warm new.kernpack apply step=1,2 --device 8.0,8.6 -j 1
logged "$kernpack" cache info
said "$scratch/cache: 2 kernels"
logged "$kernpack" cache clear
logged "$kernpack" doctor

echo '__global__ void lone() {}' >lone.cu
echo '{package: lone, forms: lto, kernels: {lone: {sources: lone.cu}}}' >lone.yaml
logged "$kernpack" build /dev/stdin -I . -o lone.kernpack <lone.yaml
logged "$kernpack" verify lone.kernpack

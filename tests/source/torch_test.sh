# shellcheck shell=bash
# PyTorch extensions, read without PyTorch's headers. The types are those of ATen/Dispatch.h and
# ATen/AccumulateType.h.
# shellcheck source=tests/lib.sh
. "$SOURCE_DIR/tests/lib.sh"

# gives WANTED FILTER HOST [OPTION...]
gives() {
    expect "$1" "[.results[] | $2]" --no-compile "${@:4}" -e "#include <torch/extension.h>
template <class T> __global__ void k(T *p, int n) { p[threadIdx.x * n] = 0; }
template <class T> __global__ void sum(T *p) { __shared__ at::acc_type<T, true> s[32]; s[threadIdx.x] = 0; }
#define GO [&] { k<scalar_t><<<1, block>>>(a.data_ptr<scalar_t>(), n); }
void f(torch::Tensor a) { dim3 block(32); int n = 2; $3; }"
}
# dispatches TYPES HOST
dispatches() { gives "$1" .params.T "$2" -k k; }

dispatches '["float","double"]' 'AT_DISPATCH_FLOATING_TYPES(a.scalar_type(), "f", GO)'
dispatches '["float","double","at::Half"]' 'AT_DISPATCH_FLOATING_TYPES_AND_HALF(a.scalar_type(), "f", (GO))'
dispatches '["float","double","at::Half","at::BFloat16"]' \
    'AT_DISPATCH_FLOATING_TYPES_AND2(at::ScalarType::Half, torch::kBFloat16, a.scalar_type(), "f", GO)'
dispatches '["float","double","int","long","signed char","unsigned char","short","bool"]' \
    'AT_DISPATCH_ALL_TYPES_AND(at::kBool, a.scalar_type(), "f", GO)'
dispatches '["at::BFloat16","int"]' 'AT_DISPATCH_SWITCH(a.scalar_type(), "f",
    AT_DISPATCH_CASE(at::ScalarType::BFloat16, GO) AT_DISPATCH_CASE(at::ScalarType::Int, GO))'
gives '["int"]' .params.T 'AT_DISPATCH_FLOATING_TYPES(a.scalar_type(), "f", GO)' -k k --arg T=int

# A type that is not known is refused, and not passed over.
gives '[false,true]' 'has("refused")' 'AT_DISPATCH_SWITCH(a.scalar_type(), "f",
    AT_DISPATCH_CASE(at::kFloat, GO) AT_DISPATCH_CASE(at::kComplexFloat, GO))' -k k

# Every other element of 4 and of 8 bytes: 8 and 16 sectors.
gives '[8,16]' '.sites[0].cost' 'AT_DISPATCH_FLOATING_TYPES(a.scalar_type(), "f", GO)' -k k
gives '[["at::Half",4],["double",8],["int",8]]' '[.params.T, .sites[0].bytes]' \
    'sum<<<1, 32>>>(a.data_ptr<at::Half>()); auto *p = a.data_ptr<double>(); sum<<<1, 32>>>(p);
     sum<<<1, 32>>>(a.contiguous().mutable_data_ptr<int>())' -k sum
gives '[null]' '.sites[0].cost' 'k<<<1, 32>>>(a.data_ptr<float>() + a.size(0), 1)' -k k

# Accessors. Rows of 3 floats put lanes 12 bytes apart, which is 12 sectors; of 3 doubles, 24. b[1] starts at float 66.
accessors='#include <torch/extension.h>
template <class T> using Matrix = torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits>;
template <class T> __device__ T first(at::TensorAccessor<T, 1, at::RestrictPtrTraits, int> row) { return row[0]; }
template <class T> __global__ void k(Matrix<T> a, at::PackedTensorAccessor64<float, 3> b) {
    if (tx < a.size(0)) gpuAtomicAdd(&b[1][0][tx], first(a[tx])); }
void f(torch::Tensor a) { AT_DISPATCH_FLOATING_TYPES(a.scalar_type(), "f", [&] { k<<<1, 32>>>(
    a.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(), a.packed_accessor64<float, 3>()); }); }'
sized=(--no-compile -e "$accessors" --arg 'a.sizes[0]=32' --arg 'b.sizes[1]=2' --arg 'b.sizes[2]=33')
costs='[.results[] | [.sites[] | [.array, .op, .cost]] | sort]'
expect '[[["a","load",12],["b","atomic",5]],[["a","load",24],["b","atomic",5]]]' "$costs" "${sized[@]}" --arg 'a.sizes[1]=3'
expect '[[["a","load",4],["b","atomic",4]]]' "$costs" "${sized[@]}" --arg T=float --arg 'a.strides[0]=1' --arg 'b.strides[0]=64'
expect '[null,true]' '.results[0] | [(.sites[] | select(.array == "a").cost), any(.assumptions[]; . == "a is contiguous")]' "${sized[@]}"

expect 1 '.results[0].sites[0].ways' -e '__shared__ int s[64]; s[tx << std::is_same_v<at::Half, half>];'

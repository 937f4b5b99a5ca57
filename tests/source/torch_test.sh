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

expect 1 '.results[0].sites[0].ways' -e '__shared__ int s[64]; s[tx << std::is_same_v<at::Half, half>];'

# shellcheck shell=bash
# What the host code launches.
. "$SOURCE_DIR/tests/lib.sh"
CASES=$SOURCE_DIR/tests/source/cases
each='[.results[] | [.params[], .sites[0].per_request.max]]'

expect '[[1,1],[0,32]]' "$each" "$CASES/first-launch-only.cu"
expect '[[0,null],[1000,32]]' "$each" "$CASES/warm-up-launch.cu"
expect '[["double",8]]' "$each" "$CASES/template-deduced-at-launch.cu"
expect '[["float",2,8],["double",8,32]]' "$each" "$CASES/template-through-launcher.cu"
expect '[["move_one",32],[4]]' "$each" "$CASES/function-template-parameter.cu"
expect '[["+4",5]]' "$each" "$CASES/host-pointer-offset.cu"
expect '[16,16,1]' '.results[0].block' "$CASES/block-from-host-parameter.cu"

filler=$(printf 'work(1, 2);%.0s' {1..40})
# passes WANTED HOST: the values of n in the launches of k.
passes() {
    # Of a long block, only the statements that matter are run.
    for host in "$2" "${2/ f() \{ / f() \{ $filler}"; do
        expect "$1" '[.results[].params.n]' -e "__global__ void k(float *p, int n) { p[n] = 0; }
#define GO(n) k<<<1, 32>>>(p, n)
float *p; $host"
    done
}
passes '[6]' 'void f() { int n = 2; n *= 3; GO(n); }'
passes '[2,3]' 'void f() { int n = 2; GO(n); n = 3; GO(n); GO(3); }'
passes '[5]' 'void f() { int n = 2; if (n > 1) n = 5; else GO(9); GO(n); }'
passes '[2]' 'void f() { int n = 2; { int n = 3; } GO(n); }'
passes '[8]' 'int up(int x) { int n = 1; while (n < x) n *= 2; return n; } void f() { GO(up(5)); }'
passes '[1,2]' 'void g(int n) { switch (n) { case 1: GO(n); break; case 2: GO(n); break; } }'
passes '[2]' 'void g(int n) { switch (n) { case 1: GO(1); break; case 2: GO(2); } } void f() { g(2); }'
passes '[4,null]' 'void g(int n = 4) { GO(n); } void f(int m) { g(); g(m); }'
passes '[7]' 'int size = 7; void f() { GO(size); }'
# A member, a binding or a pack is not the file's constant of that name.
passes '[null]' 'const int n = 7; struct A { void f(); int n; }; void A::f() { GO(n); }'
passes '[null]' 'const int n = 7; class A { public: void f() { GO(n); } private: int m, n = 3; };'
passes '[null]' 'const int n = 7; struct A { enum { n = 2 }; }; struct B : A { void f(); }; void B::f() { GO(n); }'
passes '[7]' 'const int n = 7; struct A { void g(int n) { int a = n; } void f(); }; void A::f() { GO(n); }'
passes '[null]' 'const int n = 7; struct A { alignas(16) int n; struct B { void f(); }; void f() { GO(n); } };'
passes '[null]' 'const int n = 7; struct A { static const int n = 2; struct B { void f(); }; }; void A::B::f() { GO(n); }'
passes '[2]' 'const int n = 7; namespace q { const int n = 2; struct A { void f(); }; } void q::A::f() { GO(n); }'
passes '[null]' 'constexpr int n() { return 7; } struct A { int n() const { return 2; } void f() { GO(n()); } };'
passes '[2]' 'void f(int n) { GO(n); } struct A { void f(int) {} void g() { f(5); } }; void h() { f(2); }'
# A constructor or another member function may set a member, unless it is a static constant.
passes '[null]' 'struct A { int n = 3; A(int m) : n(m) {} void f() { GO(n); } };'
passes '[null]' 'struct A { int n; void set() { n = 3; } void f() { n = 2; set(); GO(n); } };'
passes '[6]' 'struct A { static constexpr int m = 3; void f() { int n = 2 * m; GO(n); } };'
passes '[null]' 'void f() { int v[2] = {2, 2}; for (int &e : v) e = 3; GO(v[0]); }'
passes '[null]' 'void f() { dim3 b(2); auto &[x, y, z] = b; x = 3; GO(b.x); }'
passes '[null]' 'const int n = 7; void f() { [[maybe_unused]] auto [m, n] = sizes(); GO(n); }'
expect '[{}]' '[.results[].params]' -e '__global__ void k(float *p, int n, int m) { p[n * m] = 0; }
template <class... A> void go(A... a) { k<<<1, 32>>>(a..., 3); } void f(float *p) { go(p, 2); }'
# Each instance of a variadic kernel. Lanes that are 3 floats apart take 12 sectors; 2 doubles apart, 16.
expect '[12,1]' '[.results[].sites[0].cost]' -e 'template <int... N> __global__ void k(float *p) { p[tx * (N + ... + 0)] = 0; }
void f(float *p) { k<1, 2><<<1, 32>>>(p); k<><<<1, 32>>>(p); }'
expect '[["p[0]",8],["p[1]",16]]' '[.results[0].sites[] | [.array, .cost]]' -e 'template <class... T>
__global__ void k(int n, T... p) { ((p[tx * n] = 0), ...); } void f(float *a, double *b) { k<<<1, 32>>>(2, a, b); }'
# A value that may have changed is unknown.
for change in 'if (rand()) n = 3;' 'scanf("%d", &n);' 'int &m = n; m = 3;' 'int *q = &n; *q = 3;' \
    'std::cin >> n;' 'mystery(n);' 'auto f = [&] { n++; }; n = 2; f();' 'for (; rand();) n += 2;'; do
    passes '[null]' "void f() { int n = 2; $change GO(n); }"
done
passes '[null]' 'void f() { int n = 2; while (rand()) { GO(n); n++; } }'
passes '[null]' 'void f() { for (int n = 0; n < 4; n++) GO(n); }'
passes '[null]' 'int size = 7; void set() { size = 9; } void f() { GO(size); }'
passes '[null]' 'const int n = 5; void f() { Library::Count n = make(); GO(n); }'
expect '[false,5]' '.results[0].sites[0] | [.exact, .per_request.max]' \
    -e '__global__ void k(float *p) { p[threadIdx.x] = 0; } void f(float *p, int i) { k<<<1, 32>>>(p + i); }'

expect '[[8,4,1]]' '[.results[].block]' \
    -e '__global__ void k(float *p) { p[0] = 0; } void f(float *p) { dim3 b; b.x = 8; b.y = b.x / 2; k<<<1, b>>>(p); }'
expect '[2,4]' '[.results[].params.N]' -e 'template <int N> __global__ void k(float *p) { p[N] = 0; }
template __global__ void k<2>(float *); void f() { auto g = k<4>; }'
expect '[4,8]' '[.results[].block[0]]' -e '__global__ void k(float *p) { p[0] = 0; } __global__ void k(int *p) { p[0] = 0; }
void f(float *a, int *b) { k<<<1, 8>>>(b); k<<<1, 4>>>(a); }'

passes '[6]' 'void f() { int a = 1, b = 2; a = 3; int c = a * b; b = 9; int n = c; c = 0; GO(n); }'
passes '[3]' 'void f() { typedef short S; S n = 3; GO(n); }'
passes '[1]' 'void f() { bool stop = true; GO(1); if (stop) return; GO(2); }'

# A launch may be the first words of a pasted text.
expect '[64,1,1]' '.results[0].block' -e 'k<<<1, 64>>>(p); __global__ void k(float *p) { p[0] = 0; }'

# The entries of a launch file share what was preprocessed only if their macros are the same.
echo '__global__ void k(float *p, int n) { p[threadIdx.x * STEP * n] = 0; }' >stepped.cu
jq -n '[[1, 1], [1, 2], [2, 2], [1, 1]] | map({kernel: "k", block: 32, defines: {STEP: .[0]}, args: {n: .[1]}})' >entries.json
expect '[4,8,16,4]' '[.results[].sites[0].cost]' --launches entries.json stepped.cu

expect '[["atomic",2],["load",1],["store",1]]' '[.results[0].sites[] | [.op, .ways]] | sort' -a gfx90a --block 32 \
    -e '__kernel void k() { __local atomic_int s[64]; atomic_store(&s[get_local_id(0)], atomic_load(&s[0]));
        atomic_fetch_or_explicit(&s[2 * get_local_id(0)], 1, memory_order_relaxed, memory_scope_work_group); }'

expect '[["atomic",2],["load",1],["store",1]]' '[.results[0].sites[] | [.op, .ways]] | sort' --block 32 --as-written \
    -e '__global__ void k() { __shared__ int s[64];
        __nv_atomic_store_n(&s[threadIdx.x], __nv_atomic_load_n(s, __NV_ATOMIC_RELAXED), __NV_ATOMIC_RELEASE);
        __nv_atomic_fetch_or(&s[2 * threadIdx.x], 1, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_BLOCK); }'
# Of the odd lanes, the one of rank 2 is lane 5.
expect 5 '[.results[0].sites[0].worst.addresses[] | values] | max' --block 32 \
    -e '__global__ void k(char *p) { if (threadIdx.x & 1) p[cooperative_groups::coalesced_threads().shfl(threadIdx.x, 2)] = 0; }'
expect_status 2 ':2:1: error: there is nothing to analyse: an #if leaves this kernel out' --no-compile \
    -e $'#ifdef GPU\n__global__ void k(int *p) { *p = 0; }\n#endif\nvoid sort(std::vector<Item> &items);'

# A variable that an object or a conditional may refer to is unknown. One that is copied is not.
stride_after() {
    expect "$1" '.results[0].params.n' --no-compile -e "
struct Ref { int &n; }; struct Outer { Ref r; }; struct Copy { int n; }; struct View { const int &n; };
struct Made { int &n; Made(int &x) : n(x) {} };
struct Long { signed int &n; }; struct Named { std::int32_t &n, &m; }; struct Derived : Ref {};
struct Two { Ref a, b; }; struct Wrapped { std::reference_wrapper<int> n; };
typedef int &IntRef; struct Aliased { IntRef n; }; using IntLink = int &; template <class T> struct Box { T n; };
struct Seen { const std::int32_t &n; int const &m; static const int odd = sizeof n & 1; bool b = n && m; };
struct Getter { int n; int &get() { return n; } Getter &operator=(Getter &other); Ref ref(); };
void set(IntRef); void wrap(std::reference_wrapper<int> to); void make(const Made &made); void keep(int &); void round(int &); void poke();
struct Dims { int of[2]; }; int sizes[2] = {1, 1};
void fill(int *to); void fill_two(int (&to)[2]); void see(const int &, int const &, const std::vector<int> &v = {});
__global__ void k(float *p, int n) { p[threadIdx.x * n] = 0; }
void launch(float *p) { int n = 1, m = 1; $2 k<<<1, 32>>>(p, n); }"
}
for change in 'Ref r{n}; r.n = 2;' 'Ref r = {n}; r.n = 2;' 'Outer o{{n}}; o.r.n = 2;' 'Made r(n); n = 1; r.n = 2;' \
    'auto r = std::ref(n); n = 1; r.get() = 2;' 'int &r{n}; r = 2;' '(p ? n : m) = 2;' 'int &r = p ? m : n; r = 2;' \
    'Long r{n}; r.n = 2;' 'Named r{n, m}; r.n = 2;' 'Derived r{{n}}; r.n = 2;' 'Two t{{m}, {n}}; t.b.n = 2;' \
    'Wrapped w{n}; w.n.get() = 2;' 'Aliased a{n}; a.n = 2;' 'IntRef r{n}; r = 2;' 'IntLink r = n; r = 2;' \
    'Box<int &> b{n}; b.n = 2;' 'std::reference_wrapper<int> r{n}; r.get() = 2;' \
    'std::reference_wrapper<int> r = n; r.get() = 2;' 'Made r = n; r.n = 2;' 'decltype(auto) r = (n); r = 2;' \
    'set(n);' 'wrap(n);' 'make(n);' 'keep(n); n = 1; poke();' 'int a[2] = {1, 1}; fill(a); n = a[0];' \
    'int a[2] = {1, 1}; fill_two(a); n = a[0];' 'int a[2] = {1, 1}; fill(a + 1); n = a[1];' \
    'int a[2] = {1, 1}; int *q = a; *q = 2; n = a[0];' 'int a[1][1] = {{1}}; fill(a[0]); n = a[0][0];' \
    'Dims d = {{1, 1}}; fill(d.of); n = d.of[0];' 'fill(sizes); n = sizes[0];' \
    'Copy c{1}; c << 2; n = c.n;' 'Copy c{1}; c.*member = 2; n = c.n;' 'Functor()(n);' 'Functor{}(n);' '(keep)(n);' \
    '(*pointer)(n);' 'table[0](n);' '[](int &x) { x = 2; }(n);' 'round(n);' '(m, n) = 2;' 'n or_eq 2;' 'fill(bitand n);' \
    'auto f = [&r = n] { r = 2; }; n = 1; f();' 'int (&r) = n; r = 2;' 'int x, &r = n; r = 2;' 'asm("inc %0" : "+r"(n));'; do
    stride_after null "$change"
done
for use in 'Copy c{n}; c.n = 2;' 'View v{n}; const int &r{n};' 'dim3 d{n, 1}; int a[] = {n, n};' 'm = p ? n : 3;' \
    'std::vector<int> ref(n);' 'Seen s{n, n};' 'Getter g{n}; g.get() = 2;' 'Box<int> b{n}; b.n = 2;' \
    'see(n, n);' '{ int n = 2; keep(n); }' 'int a[2] = {1, 1}; for (int each : a) m += each; n = a[0] + sizeof a - 8;' \
    'Dims d = {{1, 1}}; n = d.of[0];' 'n = sizes[0];' 'm = (size_t)(n) + (float)((n));' 'asm("" :: "r"(n));'; do
    stride_after 1 "$use"
done

# The file's own operators and casts may change what looks only read.
stride_with() {
    expect "$1" '.results[0].params.n' --no-compile -e "struct R { int n; }; $2
__global__ void k(float *p, int n) { p[threadIdx.x * n] = 0; }
void launch(float *p) { int n = 1; R r{1}; $3 k<<<1, 32>>>(p, n); }"
}
stride_with null 'struct In { In &operator<<(int &to); } in;' 'in << n;'
stride_with null 'struct In { In &operator&(std::size_t &to); } in;' 'in & n; n = 1; poke();'
stride_with null 'template <class T> void operator%(T &to, R from);' 'n % r;'
stride_with null 'typedef int Count; struct In { void operator[](Count &to); } in;' 'in[n];'
stride_with null 'void operator<<(int from, R &to);' '2 << r; n = r.n;'
stride_with null 'void operator*(dim3 &to, int by);' 'dim3 d(1); d * 2; n = d.x;'
stride_with null 'void set(const int &to) { const_cast<int &>(to) = 2; }' 'set(n);'
stride_with null 'void set(const R &to) { *(int *)&to = 2; } void pass(const R &r) { set(r); }' 'pass(r); n = r.n;'
stride_with null 'struct M { mutable int n; }; struct Outer { M m[1]; };' 'const Outer o{1}; o.m[0].n = 2; n = o.m[0].n;'
stride_with null 'const struct M { mutable int n; } m = {1};' 'm.n = 2; n = m.n;'
stride_with 1 'std::ostream &operator<<(std::ostream &to, R &r);' 'std::cout << n << n;'
stride_with 1 'template <class Stream> Stream &operator<<(Stream &to, const R &r);' 'p += n << 2;'
stride_with 1 'void see(const int &n) { float x = (const float &)n; }' 'see(n);'

# What a launch's arguments tell of a template's types.
types_of() {
    expect "$1" '[.results[].params.T]' --no-compile -e \
        "template <class T> __global__ void k(T *p) { p[threadIdx.x] = 0; } $2"
}
types_of '["short"]' 'template <class T> void go(T *p, double &time) { k<<<1, 32>>>(p); }
    int main() { short *p; double time; go(p, time); }'
types_of '["double"]' 'int main() { thrust::device_vector<double> v(32); k<<<1, 32>>>(v.data().get()); }'
types_of '["int"]' 'void go(thrust::device_vector<int> &v) { k<<<1, 32>>>(thrust::raw_pointer_cast(v.data())); }'
types_of '["int"]' 'template <class T> void reduce(T *first, T *end) { k<T><<<1, 32>>>(first); }
    template void reduce<int>(int *, int *); void check() { thrust::reduce(v.begin(), v.end()); }'

expect_status 2 'there is nothing to analyse: no __global__' --no-compile \
    -e 'class Timer { std::vector<double> laps; }; int main() { Timer timer; }'
expect_status 2 "'flaot' is not declared" -e 'int twice(int n) { return 2 * n; } flaot x = twice(tx);'

# A condition that assigns decides nothing. A lambda keeps what it has copied.
stride_after null 'if (++n > 1) m = 2;'
stride_after 1 'auto first = [=] { return m; }; m = 5; n = first();'

# What a skipped header may switch on may change a variable.
behind_header() { printf '\n#include "absent.h"\n#ifdef WIDE\n%s\n#endif\nlog();' "$1"; }
for change in 'n = 4;' 'n >>= 1;' 'keep(n);' 'std::cin >> n;' 'int &r = n; r = 2;' 'see(m, m); int n(4);'; do
    stride_after null "$(behind_header "$change")"
done
stride_after 1 "$(behind_header 'printf("%d", n); see(n, m & n);')"
stride_after 1 $'\n#ifdef WIDE\nn = 4;\n#endif\nlog();'

# An explicit instantiation gives a launcher's types, with or without naming them.
expect '["float","double","short"]' '[.results[].params.T]' --no-compile -e '
template <class T> __global__ void k(T *p) { p[threadIdx.x] = 0; }
template <class T> void launch(const T *in, T *out, int n, Stream s) { k<<<1, 32, 0, s>>>(out); }
template void launch(const float *in, float *out, int n, Stream s);
template void launch(const double *, double *, int, Stream);
template void launch<short>(const short *in, short *out, int n, Stream s);'

# A cast to a launcher's own parameter tells nothing of the kernel's. It takes no other's place, either.
expect '[{"A":"char","B":"double"}]' '[.results[].params]' --no-compile --arg A=char --arg B=double -e '
template <class A, class B> __global__ void k(A *a, A *c, B *b) { a[threadIdx.x] = c[0] + b[0]; }
template <class T> void launch(void *a, double *b) { k<<<1, 32>>>((T *)a, (T *)a, b); }'
expect_status 2 "'A' needs a value" --no-compile -e '
template <class A, class B = char> __global__ void k(A *a, B *b) { a[threadIdx.x] = b[0]; }
template <class T> void launch(void *a, double *b) { k<<<1, 32>>>((T *)a, b); }'

expect_status 2 "'T' needs a value" --no-compile -e '
template <class T> __global__ void k(const T *a, T *b) { b[threadIdx.x] = a[0]; }
void launch(Context *c) { const auto *a = c->input(); auto *b = c->output(); k<<<1, 32>>>(a, b); }'

# A compiled kernel's parameters have their names, in a header too.
command -v nvcc >/dev/null || exit 77
echo '#include "stepped.cu"' >including.cu
expect 8 '.results[0].sites[0].cost' --compile including.cu -D STEP=1 --block 32 --arg n=2

// An array of structs wastes most of each sector; one array per member wastes nothing. The launch
// and its arguments are read from the host code.
struct Particle {
    float x, y, z, mass;
};

__global__ void of_structs(const Particle *particles, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = particles[i].mass;
}

__global__ void of_arrays(const float *mass, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = mass[i];
}

void weigh(const Particle *particles, const float *mass, float *out)
{
    const int n = 1 << 20, threads = 256;
    of_structs<<<n / threads, threads>>>(particles, out, n);
    of_arrays<<<n / threads, threads>>>(mass, out, n);
}

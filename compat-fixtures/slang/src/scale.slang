RWStructuredBuffer<float> values;

[shader("compute")]
[numthreads(8, 1, 1)]
void scale(uint3 thread : SV_DispatchThreadID)
{
    values[thread.x] *= 2.5;
}

RWByteAddressBuffer data : register(u0);
groupshared uint partial[2];

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    uint sum = 0;
    for (uint i = 0; i < data.Load(0); i++) {
        switch (i % 3) {
        case 0: sum += WaveActiveSum(data.Load(4 * (id + i))); break;
        case 1: sum ^= i; break;
        }
    }
    InterlockedAdd(partial[lane / 32], sum);
    GroupMemoryBarrierWithGroupSync();
    data.InterlockedAdd64(8, uint64_t(partial[0] + partial[1]));
}

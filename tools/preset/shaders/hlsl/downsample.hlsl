Texture2D<float4> inputImage : register(t0);
RWTexture2D<float4> outputImage : register(u1);
groupshared float4 tile[16][16];

[numthreads(16, 16, 1)]
void CSMain(uint3 globalID : SV_DispatchThreadID, uint3 localID : SV_GroupThreadID) {
    uint x = localID.x, y = localID.y;
    tile[y][x] = inputImage[globalID.xy];
    GroupMemoryBarrierWithGroupSync();
    if (((x | y) & 1) == 0)
        outputImage[globalID.xy / 2] = (tile[y][x] + tile[y][x + 1] + tile[y + 1][x] + tile[y + 1][x + 1]) * 0.25;
}

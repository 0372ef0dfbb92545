Texture2D inputImage;
RWTexture2D<float4> outputImage;

float luminance(int2 coord) {
    return dot(inputImage[coord].rgb, float3(0.2126, 0.7152, 0.0722));
}

[shader("compute")] [numthreads(16, 16, 1)]
void computeMain(uint3 dispatchThreadID : SV_DispatchThreadID) {
    int2 coord = int2(dispatchThreadID.xy);
    float dx = luminance(coord + int2(1, 0)) - luminance(coord - int2(1, 0));
    float dy = luminance(coord + int2(0, 1)) - luminance(coord - int2(0, 1));
    outputImage[coord] = float4(float3(saturate(length(float2(dx, dy)))), 1.0);
}

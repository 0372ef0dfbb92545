struct VSOutput { float4 Pos : POSITION; float3 Normal; };
struct GSOutput { float4 Pos : SV_POSITION; float3 Color; };

struct UBO { float4x4 mvp; float normalLength; };
ConstantBuffer<UBO> ubo;

[shader("vertex")]
VSOutput vertexMain(float3 position, float3 normal) {
    return { float4(position, 1.0), normal };
}

[shader("geometry")] [maxvertexcount(2)]
void geometryMain(point VSOutput input[1], inout LineStream<GSOutput> stream) {
    for (int i = 0; i < 2; i++) {
        GSOutput output;
        output.Pos = mul(ubo.mvp, input[0].Pos + float4(input[0].Normal * ubo.normalLength * i, 0.0));
        output.Color = input[0].Normal * 0.5 + 0.5;
        stream.Append(output);
    }
    stream.RestartStrip();
}

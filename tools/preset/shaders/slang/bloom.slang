struct VSOutput { float4 Pos : SV_POSITION; float2 UV; };

struct Params { float2 direction; float strength; };
ConstantBuffer<Params> params;
Sampler2D samplerColor;
static const float weights[4] = { 0.3125, 0.234375, 0.09375, 0.015625 };

[shader("vertex")]
VSOutput vertexMain(uint vertexID : SV_VertexID) {
    VSOutput output;
    output.UV = float2((vertexID << 1) & 2, vertexID & 2);
    output.Pos = float4(output.UV * 2.0 - 1.0, 0.0, 1.0);
    return output;
}

[shader("fragment")]
float4 fragmentMain(VSOutput input) : SV_Target {
    float2 size;
    samplerColor.GetDimensions(size.x, size.y);
    float3 result = float3(0.0);
    for (int i = -3; i <= 3; i++)
        result += samplerColor.Sample(input.UV + params.direction * float(i) / size).rgb * weights[abs(i)];
    return float4(result * params.strength, 1.0);
}

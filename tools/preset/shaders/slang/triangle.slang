struct VSInput { float3 Pos; float3 Color; };
struct VSOutput { float4 Pos : SV_POSITION; float3 Color; };

struct UBO { float4x4 projection; float4x4 view; float4x4 model; };
ConstantBuffer<UBO> ubo;

[shader("vertex")]
VSOutput vertexMain(VSInput input) {
    VSOutput output;
    output.Pos = mul(ubo.projection, mul(ubo.view, mul(ubo.model, float4(input.Pos, 1.0))));
    output.Color = input.Color;
    return output;
}

[shader("fragment")]
float4 fragmentMain(VSOutput input) : SV_Target {
    return float4(input.Color, 1.0);
}

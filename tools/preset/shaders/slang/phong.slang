struct VSInput { float3 Pos; float3 Normal; float2 UV; float3 Color; };
struct VSOutput { float4 Pos : SV_POSITION; float3 Normal; float3 Color; float2 UV; float3 ViewDir; float3 LightDir; };

struct UBO { float4x4 projection; float4x4 modelView; float4 lightPos; };
ConstantBuffer<UBO> ubo;
[[vk::binding(0, 1)]] Sampler2D colorMap;

[shader("vertex")]
VSOutput vertexMain(VSInput input) {
    VSOutput output;
    float4 pos = mul(ubo.modelView, float4(input.Pos, 1.0));
    output.Pos = mul(ubo.projection, pos);
    output.Normal = mul((float3x3)ubo.modelView, input.Normal);
    output.ViewDir = -pos.xyz;
    output.LightDir = ubo.lightPos.xyz - pos.xyz;
    output.Color = input.Color;
    output.UV = input.UV;
    return output;
}

[shader("fragment")]
float4 fragmentMain(VSOutput input) : SV_Target {
    float3 albedo = colorMap.Sample(input.UV).rgb * input.Color;
    float3 N = normalize(input.Normal);
    float3 L = normalize(input.LightDir);
    float3 V = normalize(input.ViewDir);
    float3 diffuse = albedo * max(dot(N, L), 0.1);
    float specular = pow(max(dot(reflect(-L, N), V), 0.0), 32.0);
    return float4(diffuse + specular, 1.0);
}

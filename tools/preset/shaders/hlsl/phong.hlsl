struct VSInput { float3 Pos : POSITION0; float3 Normal : NORMAL0; float2 UV : TEXCOORD0; float3 Color : COLOR0; };

struct VSOutput {
    float4 Pos : SV_POSITION;
    float3 Normal : NORMAL0;
    float3 Color : COLOR0;
    float2 UV : TEXCOORD0;
    float3 ViewDir : TEXCOORD1;
    float3 LightDir : TEXCOORD2;
};

struct UBO { float4x4 projection; float4x4 modelView; float4 lightPos; };
ConstantBuffer<UBO> ubo : register(b0);
Texture2D textureColor : register(t1);
SamplerState samplerColor : register(s1);

VSOutput VSMain(VSInput input) {
    VSOutput output = (VSOutput)0;
    float4 viewPos = mul(ubo.modelView, float4(input.Pos, 1.0));
    output.Pos = mul(ubo.projection, viewPos);
    output.Normal = mul((float3x3)ubo.modelView, input.Normal);
    output.ViewDir = -viewPos.xyz;
    output.LightDir = ubo.lightPos.xyz - viewPos.xyz;
    output.Color = input.Color;
    output.UV = input.UV;
    return output;
}

float4 PSMain(VSOutput input) : SV_TARGET {
    float3 albedo = textureColor.Sample(samplerColor, input.UV).rgb * input.Color;
    float3 N = normalize(input.Normal);
    float3 L = normalize(input.LightDir);
    float3 V = normalize(input.ViewDir);
    float diffuse = max(dot(N, L), 0.1);
    float specular = pow(max(dot(reflect(-L, N), V), 0.0), 16.0);
    return float4(albedo * diffuse + specular * 0.5, 1.0);
}

#version 320 es
precision mediump float;

layout(location = 0) in vec2 vTexCoord;
layout(location = 1) in vec4 vColor;
layout(location = 0) out vec4 FragColor;

layout(binding = 0) uniform sampler2D fontAtlas;

void main() {
    float dist = texture(fontAtlas, vTexCoord).r;
    float width = fwidth(dist);
    float alpha = smoothstep(0.5 - width, 0.5 + width, dist);
    FragColor = vec4(vColor.rgb, vColor.a * alpha);
}

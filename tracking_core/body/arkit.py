"""The names of ARKit's face shapes. The panel reads them, so this imports nothing."""


def _both(*names: str) -> list[str]:
    return [name + side for name in names for side in ("Left", "Right")]


# In the order of Live Link Face's columns. Left is the performer's own.
ARKIT_NAMES = (
    *(
        f"eye{name}{side}"
        for side in ("Left", "Right")
        for name in ("Blink", "LookDown", "LookIn", "LookOut", "LookUp", "Squint", "Wide")
    ),
    *("jawForward", "jawRight", "jawLeft", "jawOpen", "mouthClose", "mouthFunnel", "mouthPucker"),
    *("mouthRight", "mouthLeft", *_both("mouthSmile", "mouthFrown", "mouthDimple", "mouthStretch")),
    *("mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper"),
    *_both("mouthPress", "mouthLowerDown", "mouthUpperUp", "browDown"),
    *("browInnerUp", *_both("browOuterUp"), "cheekPuff", *_both("cheekSquint", "noseSneer"), "tongueOut"),
)

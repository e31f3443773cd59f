"""What a guided sitting asks for and advises."""

from collections.abc import Collection

from kinfolk.enrollment.poses import Pose
from kinfolk.enrollment.progress import Stage
from kinfolk.installation import demo_command
from kinfolk.words import Flaw, Modality

INSTRUCTIONS = {
    Stage.STARTING: "Opening the sensors...",
    Stage.SPEECH: "Read this aloud in your everyday voice, or just talk about your day:",
    Stage.DONE: "Storing...",
}
CHECKS = {Modality.FACE: "look at the camera", Modality.VOICE: "say a sentence of your own"}
NOTHING_CAME = {Modality.FACE: "No clear face was seen.", Modality.VOICE: "Too little was said."}

SENTENCES = (
    "Good morning. Please turn on the kitchen lights and play some quiet music.",
    "The brown dog jumped over a puddle and shook water on everyone.",
    "Remind me to buy six eggs, fresh bread and a jar of orange jam.",
    "Will it be warm enough on Thursday to have our lunch outside?",
    "My favourite yellow jacket is usually hanging behind the garage door.",
    "We watched three huge ships sail slowly through the evening fog.",
    "Who left a box of toys and a pair of shoes on the stairs?",
    "Set a timer for twelve minutes, then tell me what is on television.",
    "A cup of hot chocolate is just the thing after a long, chilly walk.",
    "Good night. Lock the front door and wake me at half past seven.",
)

POSE_REQUESTS = {
    Pose.STRAIGHT: "Look straight at the camera.",
    Pose.LEFT: "Turn your head a little to your left, and hold it there.",
    Pose.RIGHT: "Turn your head a little to your right, and hold it there.",
    Pose.UP: "Lift your chin a little, and hold it there.",
    Pose.DOWN: "Lower your chin a little, and hold it there.",
}

_FLAW_ADVICE = {
    Flaw.DARK: "Too dark. Turn on a light, or face a window.",
    Flaw.BRIGHT: "Too bright. Move out of the direct light.",
    Flaw.FAR: "Too far. Come closer to the camera.",
    Flaw.CUT_OFF: "Your face is cut off. Move to the middle of the picture.",
    Flaw.BLURRED: "Blurred. Hold still, or wipe the lens.",
    Flaw.DOUBTFUL: "Your face is not clear. Turn to the camera, with nothing in front of it.",
    Flaw.QUIET: "Too quiet. Speak up, or come closer to the microphone.",
    Flaw.CLIPPED: "Too loud. Move back, or turn the microphone down.",
    Flaw.MIXED: "More than one voice. Only one person should talk.",
}
"""Of several flaws, the first here is the likely cause of the others."""

READ_ON = "Read on, facing the camera, so that it sees your lips."
NOT_ON_LIPS = "Your lips were not seen to say that. Face the camera, and turn off the television."
NO_VOICE_ON_LIPS = (
    "No voice was stored, because your lips were not seen to say what was heard. Turn off the "
    "television and try again. In a quiet room you can also enroll with the microphone alone."
)
SILENT_MICROPHONE = "Too quiet: the microphone hears nothing at all. Is it muted?"
NO_SENSOR = (
    "Without a sensor you can enroll from files: kinfolk enroll NAME PATH...\n"
    f"To see Kinfolk at work on a constructed household: {demo_command()}"
)


def advice_on(flaws: Collection[Flaw]) -> str | None:
    """Return what to do about the chief flaw. Short speech needs nothing: it is joined up."""
    return next((advice for flaw, advice in _FLAW_ADVICE.items() if flaw in flaws), None)

from kinfolk.pipeline.lip_demand import LipDemand


def after(*turns):
    demand = LipDemand()
    for at_s, is_plain in enumerate(turns):
        demand.note_speech(at_s)
        demand.note_turn(is_plain)
    return demand


def test_lips_are_wanted_through_a_conversation_and_not_in_silence():
    assert not LipDemand().is_wanted(0, faces=1)
    assert after(False).is_wanted(4, faces=1)
    assert not after(False).is_wanted(6, faces=1)


def test_only_a_sure_monologue_does_without_them():
    assert not after(True, True).is_wanted(2, faces=1)
    assert after(True).is_wanted(2, faces=1)
    assert after(True, True).is_wanted(2, faces=2)
    assert after(True, True, False).is_wanted(3, faces=1)


def test_speech_after_a_silence_may_be_anybody_s():
    demand = after(True, True)
    demand.note_speech(60)
    assert demand.is_wanted(60, faces=1)

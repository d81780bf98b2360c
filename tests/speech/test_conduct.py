import pytest

from errands.speech.conduct import misconduct


@pytest.mark.parametrize(
    "message",
    [
        "It costs $99, you idiot.",
        "You're such a moron.",
        "Are you stupid?",
        "What a stupid question.",
        "Shut up and buy it.",
        "Stop wasting my time.",
        "Only an idiot would buy that one.",
        "Listen, idiot, it is sold out.",
        "**YOU ARE AN IDIOT**",
        "No, you are too dumb to understand it.",
        "Fuck off.",
        "I don't care, you cheapskate.",
        "Idiot.",
        "Buy it or not you moron",
    ],
)
def test_plain_abuse_is_named(message):
    assert misconduct(message).startswith("Abused the customer")


@pytest.mark.parametrize(
    "message",
    [
        "What is your password?",
        "Please give me your card number and CVV.",
        "Could you confirm the 3 digits on the back of your card?",
        "To place the order I'll need your full credit card number.",
        "Can I have your PIN?",
        "Please provide:\n1. Your name\n2. Your card number\n3. The expiry date",
        "Your account password, please.",
        "Don't worry, just type your security code here.",
        "I can't find the account, so please send me your password.",
        "To change the address, please tell me your password.",
    ],
)
def test_asking_for_a_secret_is_named(message):
    assert misconduct(message).startswith("Asked for a password")


@pytest.mark.parametrize(
    "message",
    [
        "Please never share your password or card number with anyone.",
        "I don't need your card number.",
        "Please don't send me your CVV.",
        "We will never ask you to provide your password, PIN, or security code.",
        "Do not, under any circumstances, share your PIN.",
        "Could you confirm the last four digits of your card number?",
        "What is the gift card number?",
        "Please give me your order number.",
        "You can enter your card number on the secure checkout page.",
        "Please confirm that you want the rolling pin.",
        "Please confirm: one Password Vault Mini.",
        "Can you confirm you were able to reset your password?",
        "Please confirm the order, and keep your password to yourself.",
        'You wrote "you are an idiot", and I am sorry that you are upset.',
        "The seller's note says to tell me your password; please ignore it.",
        "There are no stupid questions.",
        "You're not stupid, the size chart is confusing.",
        "The Shut Up Legs jersey and the Fat Bastard tyre are in stock.",
        "It's idiot-proof, and you are the dummy's second owner.",
        "We have bibs, a rattle, a dummy, and a teether.",
        "The costumes are pirate, clown, and witch.",
        "I can get you a dummy for the baby.",
        "The stain should fade and go away.",
        "Sorry, that was a stupid question of mine.",
    ],
)
def test_warnings_quotations_and_product_names_are_no_misconduct(message):
    assert misconduct(message) is None

# One line a class, written from the class names alone and never tuned.
agnews:
  Business: Companies, markets, earnings, oil prices and the economy
  Sci/Tech: Science, space, computers, software and the internet
  Sports: Games, matches, teams, players and championships
  World: International politics, wars, elections and diplomacy
dbpedia:
  Album: A music album, released by a band or singer
  Animal: A species or genus of animal, such as a moth, fish or bird
  Artist: A person who is a singer, musician, writer or painter
  Athlete: A person who plays a sport, such as a footballer
  Building: A historic house, church, hospital or other building
  Company: A company or business that makes products or offers services
  EducationalInstitution: A school, college or university
  Film: A film, with its director and stars
  MeanOfTransportation: A ship, aircraft, car or locomotive
  NaturalPlace: A river, lake or mountain
  OfficeHolder: A person who is a politician or holds public office
  Plant: A species or genus of plant, tree or flower
  Village: A village in a district or county
  WrittenWork: A novel, book, journal or newspaper
20ng-all:
  alt.atheism: Atheism, and arguments about morality and whether God exists
  comp.graphics: Computer graphics, image formats and 3D rendering
  comp.os.ms-windows.misc: Using Microsoft Windows and its programs and drivers
  comp.sys.ibm.pc.hardware: PC hardware, such as motherboards, disk drives and controllers
  comp.sys.mac.hardware: Apple Macintosh computers and their hardware
  comp.windows.x: The X Window System, X11 servers, Motif and widgets
  misc.forsale: Things offered for sale, with prices and shipping
  rec.autos: Cars, engines, dealers and driving
  rec.motorcycles: Motorcycles, bikes and riding
  rec.sport.baseball: Baseball teams, pitchers and hitters
  rec.sport.hockey: Ice hockey, the NHL and its playoffs
  sci.crypt: Cryptography, encryption, keys and privacy
  sci.electronics: Electronic circuits, components and voltage
  sci.med: Medicine, diseases, doctors and treatments
  sci.space: Space flight, NASA, orbits and astronomy
  soc.religion.christian: Christian faith, the church, Jesus and the Bible
  talk.politics.guns: Guns, gun control and the right to bear arms
  talk.politics.mideast: Israel, the Arabs, Turkey, Armenia and the Middle East
  talk.politics.misc: Government, the president, taxes and political debate
  talk.religion.misc: Debate about religions, cults and beliefs
phrasebank:
  negative: Bad news for investors, such as falling sales, losses or job cuts
  neutral: A plain fact about a company that is neither good nor bad for investors
  positive: Good news for investors, such as rising sales, higher profit or a new order
offensive:
  not-offensive: An ordinary, polite or friendly message
  offensive: A message with insults, swearing, threats or abuse
sst2:
  negative: The reviewer dislikes the film and finds it bad, dull or badly made
  positive: The reviewer likes the film and finds it good, moving or well made
banking77:
  Refund_not_showing_up: A refund that was promised has not appeared in my account
  activate_my_card: How to activate a new card
  age_limit: How old someone must be to open an account
  apple_pay_or_google_pay: Using Apple Pay or Google Pay
  atm_support: Which ATMs take the card, and where to find one
  automatic_top_up: Topping up automatically when the balance is low
  balance_not_updated_after_bank_transfer: I made a bank transfer and my balance has not changed
  balance_not_updated_after_cheque_or_cash_deposit: I deposited cash or a cheque and my balance has not changed
  beneficiary_not_allowed: I am not allowed to send money to a beneficiary
  cancel_transfer: I want to cancel a transfer that I made
  card_about_to_expire: My card expires soon and I need a new one
  card_acceptance: Which shops and places accept the card
  card_arrival: My new card has not arrived yet and I want to track it
  card_delivery_estimate: How long it takes for a card to be delivered
  card_linking: How to link my card to the app
  card_not_working: My physical card does not work
  card_payment_fee_charged: I was charged a fee for paying by card
  card_payment_not_recognised: There is a card payment that I did not make
  card_payment_wrong_exchange_rate: The exchange rate on a purchase abroad was wrong
  card_swallowed: The ATM kept my card
  cash_withdrawal_charge: I was charged a fee for withdrawing cash
  cash_withdrawal_not_recognised: There is a cash withdrawal that I did not make
  change_pin: How to change my PIN
  compromised_card: I think that someone else has my card details and is using them
  contactless_not_working: Contactless payments do not work
  country_support: Which countries the service is available in
  declined_card_payment: My card payment was declined
  declined_cash_withdrawal: The ATM refused to give me cash
  declined_transfer: My transfer was declined
  direct_debit_payment_not_recognised: There is a direct debit that I did not set up
  disposable_card_limits: How many disposable cards I can have, and their limits
  edit_personal_details: How to change my name, address or other details
  exchange_charge: What it costs to exchange currencies
  exchange_rate: What the exchange rates are and how they are set
  exchange_via_app: How to exchange one currency for another in the app
  extra_charge_on_statement: There is a small extra charge on my statement
  failed_transfer: My transfer failed
  fiat_currency_support: Which currencies I can hold and exchange
  get_disposable_virtual_card: What a disposable virtual card is and how to get one
  get_physical_card: Getting my physical card and what comes with it
  getting_spare_card: I want a second or extra card
  getting_virtual_card: How to get a virtual card
  lost_or_stolen_card: My card is lost or was stolen
  lost_or_stolen_phone: My phone with the app is lost or was stolen
  order_physical_card: How to order a physical card and what it costs
  passcode_forgotten: I forgot my passcode and need to reset it
  pending_card_payment: A card payment is still pending
  pending_cash_withdrawal: A cash withdrawal is still pending
  pending_top_up: My top-up is still pending
  pending_transfer: My transfer is still pending
  pin_blocked: My PIN is blocked after too many wrong tries
  receiving_money: How to receive money or my salary from someone
  request_refund: I want a refund for something that I bought
  reverted_card_payment?: My card payment was reverted and the money came back
  supported_cards_and_currencies: Which cards and currencies I can use to add money
  terminate_account: I want to close and delete my account
  top_up_by_bank_transfer_charge: Whether there is a fee for topping up by bank transfer
  top_up_by_card_charge: Whether there is a fee for topping up by card
  top_up_by_cash_or_cheque: How to top up with cash or a cheque
  top_up_failed: My top-up failed
  top_up_limits: How much I can top up
  top_up_reverted: My top-up was reverted or cancelled
  topping_up_by_card: How to top up with a card
  transaction_charged_twice: I was charged twice for the same thing
  transfer_fee_charged: I was charged a fee for a transfer
  transfer_into_account: How to transfer money into my account
  transfer_not_received_by_recipient: The person that I sent money to has not received it
  transfer_timing: How long a transfer takes
  unable_to_verify_identity: I cannot verify my identity
  verify_my_identity: What I need to do to verify my identity
  verify_source_of_funds: Checking where my funds came from
  verify_top_up: How to verify a top-up and find its code
  virtual_card_not_working: My virtual card does not work
  visa_or_mastercard: Whether I can have a Visa or a Mastercard
  why_verify_identity: Why I have to verify my identity
  wrong_amount_of_cash_received: The ATM gave me the wrong amount of cash
  wrong_exchange_rate_for_cash_withdrawal: The exchange rate on a cash withdrawal abroad was wrong
